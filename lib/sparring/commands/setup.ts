import type { installOptions, Values } from '#cli/options';
import { type Allow, allowIn } from '#setup/allow';
import { doctorReport, examineClaude, examineCodex } from '#setup/doctor';
import { installSkill, uninstallSkill } from '#setup/install';
import type { Settings } from '#sparring/round/options';
import { defaultPartner } from '#sparring/round/options';
import { projectOf } from './start.ts';

type Options = { project: string | undefined; codexBin: string | undefined };

export const allow = (options: Options & Allow) => allowIn(projectOf(options), options);

export function doctor(options: Options & Pick<Settings, 'partner'>) {
  const project = projectOf(options);
  const isClaude = (options.partner ?? defaultPartner()) === 'claude';
  return doctorReport(isClaude ? examineClaude(project) : examineCodex(project, options.codexBin));
}

export const install = (options: Values<typeof installOptions>) => installSkill('sparring', options);

export const uninstall = (options: { project: string | undefined }) => uninstallSkill('sparring', options);
