import { changeConsents, listConsents, secretsToConfirm } from '../../setup/allow.ts';
import { doctorReport, examineCodex } from '../../setup/doctor.ts';
import { projectOf } from './start.ts';

export function allow(options: {
  what: 'secrets' | undefined;
  project: string | undefined;
  revoke: boolean;
  codexBin: string | undefined;
}) {
  const project = projectOf(options);
  if (!options.what) return listConsents(project, options.revoke);
  return changeConsents(project, { secrets: options.revoke ? undefined : secretsToConfirm(project, options.codexBin) });
}

export const doctor = (options: { project: string | undefined; codexBin: string | undefined }) =>
  doctorReport(examineCodex(projectOf(options), options.codexBin));
