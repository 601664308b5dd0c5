import { attempt } from '../../../base/errors.ts';
import { oneLine, paragraphs, someOf } from '../../../base/text.ts';
import type { FeatureState } from '../../protocol/state.ts';
import { readDocument, specPath } from '../../store/spec.ts';
import { builtFiles, workOf } from '../../store/work.ts';

const MAX_LISTED_TASKS = 50;

export function defaultMessage(state: FeatureState): string {
  const { plan } = state;
  const spec = specPath(state);
  const heading =
    spec &&
    attempt(() => readDocument(workOf(state).scan, spec).match(/^# +(?:(?:spec|feature)\s*[:：]\s*)?(.+)/im)?.[1]);
  const title = oneLine(
    (heading && !/^spec(ification)?$/i.test(heading) ? heading : plan?.feature) ||
      `chore: update ${someOf(builtFiles(state), 2)}`,
  );
  const type = /^(fix|bug)|^修复/i.test(title) ? 'fix' : 'feat';
  const summary = title.replace(/^fix /i, '').replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
  const subject = /^[a-z]+(\(.*\))?!?: /.test(title) ? title : `${type}: ${summary}`;
  const done = (plan?.tasks ?? [])
    .filter((task) => task.status === 'completed')
    .map((task) => `- ${oneLine(task.desc, 98)}`);
  const more = done.length > MAX_LISTED_TASKS ? [`- and ${done.length - MAX_LISTED_TASKS} more`] : [];
  return paragraphs(
    oneLine(subject, 72),
    [...done.slice(0, MAX_LISTED_TASKS), ...more].join('\n'),
    spec && `Spec: ${spec}`,
  );
}
