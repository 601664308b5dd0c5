import { type Diagnosis, diagnosis } from '../../agents/agent.ts';
import { repositoryRoot } from '../../base/paths.ts';
import { askGit, git } from '../../git/git.ts';
import { consentsOf } from '../../safety/consents.ts';
import { doctorReport, examine, examineClaude, examineCodex } from '../../setup/doctor.ts';
import { findLocation, type LocationOptions } from '../store/location.ts';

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

export function doctor(options: LocationOptions & { codexBin: string | undefined }) {
  const { project } = findLocation(options);
  return doctorReport([
    ...examineCodex(project, options.codexBin),
    ...examineClaude(project),
    ...examine('git', () => examineGit(project)),
    ...examine('check', () => examineCheck(project)),
  ]);
}
