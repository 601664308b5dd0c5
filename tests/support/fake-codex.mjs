// A fake Codex, for what the real one cannot do in a test: run on wine, break its byte stream, or lack a sandbox.
// It plays the next turn of ~/fake-turns.json, and adds each call to ~/fake-calls.jsonl.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const args = process.argv.slice(2);
const [turnsFile, callsFile] = ['fake-turns.json', 'fake-calls.jsonl'].map((name) => path.join(homedir(), name));
const emit = (event) => writeSync(1, `${JSON.stringify(event)}\n`);
const command = (output, code) => ({
  type: 'item.completed',
  item: { type: 'command_execution', command: 'ls', aggregated_output: output, exit_code: code },
});

function quit(code, message) {
  writeSync(code === 0 ? 1 : 2, `${message}\n`);
  process.exit(code);
}

if (args[0] === '--version') quit(0, 'codex-cli 0.0.1-fake');
if (args[0] === 'login') quit(1, 'Not logged in');
if (args[0] === 'sandbox') {
  if (process.platform === 'win32') quit(0, readFileSync('open', 'utf8'));
  quit(1, 'the fake has no sandbox');
}

const chunks = [];
for await (const chunk of process.stdin) chunks.push(chunk);
const prompt = Buffer.concat(chunks).toString();
if (!prompt) quit(1, 'No prompt provided via stdin.');
const [turn = {}, ...later] = existsSync(turnsFile) ? JSON.parse(readFileSync(turnsFile, 'utf8')) : [];
writeFileSync(turnsFile, JSON.stringify(later));

const stubborn = ['-e', 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 60000)'];
const children = (turn.children ?? []).map(
  (options) => spawn(process.execPath, stubborn, { stdio: 'ignore', ...options }).pid,
);
if (children.length > 0) await sleep(300);
appendFileSync(callsFile, `${JSON.stringify({ args, prompt, env: process.env, pids: [process.pid, ...children] })}\n`);

if (turn.stderr) quit(1, turn.stderr);
emit({
  type: 'thread.started',
  thread_id: turn.thread ?? (args.includes('resume') ? args[args.indexOf('resume') + 1] : randomUUID()),
});
for (const [name, content] of Object.entries(turn.files ?? {})) {
  mkdirSync(path.dirname(name), { recursive: true });
  writeFileSync(name, content);
}
if (turn.shell) spawnSync('/bin/sh', ['-c', turn.shell], { stdio: 'ignore' });
emit(command(turn.commandError ?? '', turn.commandError ? 1 : 0));
for (let megabyte = 0; megabyte < (turn.megabytes ?? 0) * 10; megabyte++) emit(command('x'.repeat(104_858), 0));
for (let beat = 0; beat < (turn.beats ?? 0); beat++) {
  await sleep(200);
  emit(command('', 0));
}
for (const line of turn.lines ?? []) writeSync(1, `${line}\n`);
if (turn.hang) await sleep(60_000);

const message = {
  type: 'item.completed',
  item: { type: 'agent_message', text: turn.reply ?? 'Fine.\nSTATUS: CONTINUE' },
};
if (turn.dribble) {
  for (const byte of Buffer.from(`not json\n{"type":7}\n${JSON.stringify(message)}\r\n\xff{\n`)) {
    writeSync(1, Buffer.of(byte));
    await sleep(3);
  }
} else {
  emit(message);
}
if (!turn.cutOff) emit({ type: 'turn.completed', usage: { input_tokens: 100, output_tokens: 10 } });
if (turn.linger) await sleep(60_000);
process.exit(0);
