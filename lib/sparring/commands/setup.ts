import type { installOptions, Values } from '#cli/options';
import { type Allow, allowIn } from '#setup/allow';
import { doctorReport, examineCodex } from '#setup/doctor';
import { installSkill, uninstallSkill } from '#setup/install';
import { projectOf } from './start.ts';

type Options = { project: string | undefined; codexBin: string | undefined };

export const allow = (options: Options & Allow) => allowIn(projectOf(options), options);

export const doctor = (options: Options) => doctorReport(examineCodex(projectOf(options), options.codexBin));

export const install = (options: Values<typeof installOptions>) =>
  installSkill('sparring', ['claude', 'codex'], options);

export const uninstall = (options: { project: string | undefined }) =>
  uninstallSkill('sparring', ['claude', 'codex'], options);
