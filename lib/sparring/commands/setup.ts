import type { installOptions, Values } from '../../cli/options.ts';
import { changeConsents, listConsents, secretsToConfirm } from '../../setup/allow.ts';
import { doctorReport, examineCodex } from '../../setup/doctor.ts';
import { installSkill } from '../../setup/install.ts';
import { projectOf } from './start.ts';

type Options = { project: string | undefined; codexBin: string | undefined };

export function allow(options: Options & { what: 'secrets' | undefined; revoke: boolean }) {
  const project = projectOf(options);
  if (!options.what) return listConsents(project, options.revoke);
  return changeConsents(project, { secrets: options.revoke ? undefined : secretsToConfirm(project, options.codexBin) });
}

export const doctor = (options: Options) => doctorReport(examineCodex(projectOf(options), options.codexBin));

export const install = (options: Values<typeof installOptions>) => installSkill('sparring', ['claude'], options);
