// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const TERMINAL_CONTROLS = /\x1b\[[\d;?]{0,40}[A-Za-z]|\x1b\][^\x07\x1b\n]{0,500}\x07|[\0-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Text with `\n` line ends and nothing that a terminal would obey. */
export const printable = (text: string) => text.replace(/\r\n?/g, '\n').replace(TERMINAL_CONTROLS, '');

export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, Math.max(0, limit - 1)).replace(/[\ud800-\udbff]$/, '')}…`;
}

export const oneLine = (text: string, limit = Infinity) => clip(printable(text).replace(/\s+/g, ' ').trim(), limit);

export const firstLine = (text: string) => text.split('\n', 1)[0] ?? '';

/** Cuts a long text, and says how much is missing and where to find it. */
export function excerpt(text: string, limit: number, whereIsTheRest: string): string {
  if (text.length <= limit) return text;
  return `${clip(text, limit)}\n[Cut: ${grouped(text.length - limit)} more characters. ${whereIsTheRest}]`;
}

/** Wraps someone else's text in a tag that the text does not contain, so it cannot close the frame. */
export function frame(tag: string, text: string): string {
  const taken = new Set(text.toLowerCase().match(new RegExp(`(?<=</?)${tag}(?:-\\d+)?`, 'g')));
  let name = tag;
  for (let suffix = 2; taken.has(name); suffix++) name = `${tag}-${suffix}`;
  return `<${name}>\n${text}\n</${name}>`;
}

type Part = string | false | 0 | null | undefined;
export const paragraphs = (...parts: Part[]) => parts.filter(Boolean).join('\n\n');
export const lines = (...parts: Part[]) => parts.filter(Boolean).join('\n');

/** A fixed list of names or flags. */
export const words = (text: string) => text.trim().split(/\s+/);

export function someOf(items: string[], limit = 10): string {
  const shown = items.slice(0, limit).map((item) => oneLine(item, 200));
  return shown.join(', ') + (items.length > limit ? ` and ${items.length - limit} more` : '');
}

// toLocaleString would load ICU data, which costs about 15 ms.
export const grouped = (number: number) => String(number).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}m ${whole % 60}s`;
}
