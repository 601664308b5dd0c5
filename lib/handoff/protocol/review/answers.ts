/** A line that answers findings opens with their ids, or with a verb and then their ids. */
const OPENING =
  /^[^a-z]{0,12}?(?:(fixed|declined)\W{1,6})?(P[0-2]-\d{1,6}(?:(?:\W{1,4}|\W{1,4}and )P[0-2]-\d{1,6}){0,50})(.*)/is;

const VERB_AFTER = /^\W{0,6}(fixed|declined)\b/i;

/** The builder's answer to each finding that its reply names: "fixed: ...", "declined: ..." or just what it said. */
export function readAnswers(reply: string): Map<string, string> {
  const answers = new Map<string, string>();
  let ids: string[] = [];
  for (const line of reply.split('\n')) {
    const [, before, named, rest = ''] = line.match(OPENING) ?? [];
    const verb = (before ?? rest.match(VERB_AFTER)?.[1])?.toLowerCase();
    const note = (before ? rest : rest.replace(VERB_AFTER, '')).replace(/^[\s*`:：—–-]+/, '');
    // A closing summary is no answer, and would tell the reviewer that the change is sound.
    if (named || !line.trim()) ids = named?.toUpperCase().match(/P\d-\d+/g) ?? [];
    const text = named ? `${verb ? `${verb}: ` : ''}${note}` : line;
    for (const id of ids) answers.set(id, answers.has(id) ? `${answers.get(id)}\n${text}` : text);
  }
  return answers;
}
