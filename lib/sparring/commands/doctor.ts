import { doctorReport, examineCodex } from '../../setup/doctor.ts';
import { projectOf } from './start.ts';

export const doctor = (options: { project: string | undefined; codexBin: string | undefined }) =>
  doctorReport(examineCodex(projectOf(options), options.codexBin));
