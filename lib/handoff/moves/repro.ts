import { variablePolicy } from '#agents/agents';
import { attempt, UserError } from '#base/errors';
import { fixesSignal, type Outcome } from '#handoff/protocol/move';
import { type Finding, stillFails } from '#handoff/protocol/review/findings';
import { latestResult, reprosDue, type Trial, withTrial } from '#handoff/protocol/review/proof';
import { scratchFile } from '#handoff/store/location';
import type { Session } from '#handoff/store/session';
import { workOf } from '#handoff/store/work';
import { buildAccess, canHide, type Sandbox } from '#safety/access';
import { inShell, runConfined } from '#safety/confined';
import { findSandbox } from '#safety/probe';
import { secretsOf } from './confinement.ts';

const REPRO_SECONDS = 120;

/** The end of a repro's output, which goes into prompts. */
const OUTPUT_END = 1500;

/** The shell's codes for a program that is missing or cannot be run, which say nothing about the fault. */
const NOT_RUN = [126, 127];

/** A repro is a model's command, so it never runs outside a proven sandbox. */
async function tryRepro(
  session: Session,
  repro: string,
  timeout: number,
  sandbox: Sandbox | undefined,
): Promise<Trial> {
  if (!sandbox || !canHide(sandbox)) return { output: 'No sandbox is proven here to run it in.' };
  const { state, lock } = session;
  const access = buildAccess({ scan: secretsOf(state), seat: 'repro', sandbox });
  const seconds = Math.min(timeout || REPRO_SECONDS, REPRO_SECONDS);
  const job = {
    lock,
    limits: { timeout: seconds, idleTimeout: 0 },
    outputFile: scratchFile(state.location, 'repro.txt'),
  };
  const confinement = { access, policy: variablePolicy() };
  const { code, output, stopped, wasRefused } = await runConfined(
    inShell(repro, state.location.project),
    confinement,
    job,
  );
  if (stopped === 'cancelled') throw new UserError('The repro was cancelled.', 2);
  if (stopped) return { output: `It did not end within ${seconds} s.` };
  // One that tripped on the sandbox would fail whatever the builder did.
  const hasRun = code !== null && !NOT_RUN.includes(code) && !wasRefused;
  return { reproduced: hasRun ? code !== 0 : undefined, output: output.slice(-OUTPUT_END) };
}

/** Runs each repro that is due: once after the review, and again once the builder has answered. */
export async function runRepros(session: Session, timeout: number, driven?: Sandbox): Promise<Outcome | undefined> {
  const { state } = session;
  const due = reprosDue(state.findings);
  if (due.length === 0) return undefined;
  const sandbox = driven ?? attempt(() => findSandbox(state.location.project));
  const tried = new Map<string, Finding>();
  for (const finding of due)
    tried.set(finding.id, withTrial(finding, await tryRepro(session, finding.repro ?? '', timeout, sandbox)));
  const findings = state.findings.map((finding) => tried.get(finding.id) ?? finding);
  const isFailing = [...tried.values()].some(stillFails);
  const feature = isFailing
    ? { failed_checks: state.feature.failed_checks + 1, judged: workOf(state).fingerprint }
    : {};
  return {
    move: { findings, amend: fixesSignal(findings), feature },
    summary: [...tried.values()].map((finding) => `${finding.id}: ${latestResult(finding)}.`).join(' '),
  };
}
