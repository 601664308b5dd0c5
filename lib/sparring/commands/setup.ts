import type { installOptions, Values } from '#cli/options';
import { changeConsents, listConsents, secretsToConfirm } from '#setup/allow';
import { doctorReport, examineCodex } from '#setup/doctor';
import { installSkill } from '#setup/install';
import { projectOf } from './start.ts';

type Options = { project: string | undefined; codexBin: string | undefined };

export function allow(options: Options & { what: 'secrets' | undefined; revoke: boolean }) {
  const project = projectOf(options);
  if (!options.what) return listConsents(project, options.revoke);
  return changeConsents(project, { secrets: options.revoke ? undefined : secretsToConfirm(project, options.codexBin) });
}

export const doctor = (options: Options) => doctorReport(examineCodex(projectOf(options), options.codexBin));

export const install = (options: Values<typeof installOptions>) => installSkill('sparring', ['claude'], options);
