import { claudeInvocation, findClaude } from '../../agents/claude/invocation.ts';
import { readClaudeSettings } from '../../agents/claude/settings.ts';
import { repositoryRoot } from '../../base/paths.ts';
import { oneLine } from '../../base/text.ts';
import { askGit, git } from '../../git/git.ts';
import { consentsOf } from '../../safety/consents.ts';
import { runBriefly, versionOf } from '../../safety/sandbox.ts';
import { type Diagnosis, diagnosis, doctorReport, examine, examineCodex } from '../../setup/doctor.ts';
import { findPlace, type PlaceOptions } from '../store/location.ts';

/** With a real turn's arguments and an empty prompt, Claude Code checks them and stops short of any request. */
function examineClaude(project: string): Diagnosis[] {
  const claude = findClaude(project);
  const settings = readClaudeSettings(project);
  const invocation = claudeInvocation({
    claude,
    settings,
    project,
    role: 'planner',
    settingsFile: '{}',
    schema: { type: 'object' },
  });
  const { stderr } = runBriefly(invocation);
  const { env } = invocation;
  const login = runBriefly({ ...invocation, args: [...claude.args, 'auth', 'status'] });
  const gateway = env.ANTHROPIC_BASE_URL?.replace(/\/\/[^/]*@/, '//') ?? 'default';
  const identity = `${versionOf(claude)} at ${claude.args.at(-1) ?? claude.file}; gateway ${gateway}, model ${env.ANTHROPIC_MODEL ?? settings.choices.model ?? 'default'}`;
  return [
    { name: 'claude', result: 'ok', detail: identity },
    diagnosis(
      'claude launch',
      /input must be provided/i.test(stderr),
      "takes a real turn's arguments",
      `${oneLine(stderr, 300)} Update Claude Code.`,
    ),
    diagnosis(
      'claude sign-in',
      login.status === 0,
      'a login or key is there (not tried)',
      'Run "claude auth login".',
      'warn',
    ),
  ];
}

function examineGit(project: string): Diagnosis[] {
  const root = repositoryRoot(project);
  const hasIdentity = askGit(project, ['var', 'GIT_COMMITTER_IDENT']) !== undefined;
  return [
    diagnosis(
      'git',
      root !== undefined,
      `${git(project, ['--version']).trim()}; repository ${root}`,
      `${project} is not in a repository. Run "git init".`,
    ),
    diagnosis('git identity', hasIdentity, 'set', 'Set user.name and user.email with "git config".'),
  ];
}

function examineCheck(project: string): Diagnosis[] {
  const { check } = consentsOf(project);
  return [
    diagnosis(
      'check',
      check !== undefined,
      check?.command ?? '',
      'None is set. Name one with: allow check "npm test"',
      'warn',
    ),
  ];
}

export function doctor(options: PlaceOptions & { codexBin: string | undefined }) {
  const { project } = findPlace(options);
  return doctorReport([
    ...examineCodex(project, options.codexBin),
    ...examine('claude', () => examineClaude(project)),
    ...examine('git', () => examineGit(project)),
    ...examine('check', () => examineCheck(project)),
  ]);
}
