import { sourceLines } from './markdown-blocks.ts';

/** These end the work, so a doubt beside them or a word after them leaves the reply without a status. */
const APPROVALS = ['AGREE', 'DONE'];

const HEDGE =
  /\b(if|unless|until|once|when|after|but|however|though|although|except|apart|aside|other than|only|provided|providing|assuming|pending|subject to|as long as|condition\w*|reservations?|caveats?|part(ly|ial\w*)|in (part|principle)|mostly|largely|almost|nearly|maybe|probably|tentative\w*|reluctant\w*|not|never|cannot|disagree\w*|still|yet|todo|needs?|must|un(tested|verified|finished|resolved)|incomplete|fail\w*|mais|si|aber|wenn|pero)\b|n['’]t\b|[?？]|^\W*no\W*$|但|如果|若|除|前提|条件|部分|基本|暂|仍|待|不|未/i;

/** Whether a remark makes an agreement conditional, partial or void. */
export const isHedged = (remark: string) =>
  HEDGE.test(remark.replace(/\b(no|0) (\w+ )?(fail|caveat|reservation)\w*/gi, ''));

const STATUS_LINE = /^[\s*_`]{0,12}(?:#{1,6} [*_`]{0,3})?status[\s*_`]{0,6}[:：][\s*_`]{0,8}(.*)/is;

/** A reason follows in brackets, or after a dash, a colon or a full stop. */
const REASON = /^\s*(?:[(（]|[:：—–.。]|--? )/;

/**
 * Reads the status with which a reply closes: its last line that begins with "STATUS:", not quoted and not in a code
 * block. `body` is the reply without the status itself.
 */
export function readStatus<const Status extends string>(reply: string, known: readonly Status[]) {
  const text = reply.trimEnd();
  const source = sourceLines(text);
  const at = source.findLastIndex(({ raw, inCode }) => !inCode && STATUS_LINE.test(raw));
  const stated = source[at]?.raw.match(STATUS_LINE)?.[1] ?? '';
  const status = known.find((each) => new RegExp(`^${each.replace('_', '[ _-]')}(?![a-z\\d])`, 'i').test(stated));
  const tail = stated.slice(status?.length).replace(/^[*_`]+/, '');
  const remark = tail.replace(/^[\s*_`:：—–.。,，-]+/, '');
  const isApproval = APPROVALS.includes(status ?? '');
  const isChoice = known.some((each) => each !== status && tail.includes(each));
  const isClear = isApproval
    ? at === source.length - 1 && (!remark || (REASON.test(tail) && !isHedged(tail)))
    : !remark || REASON.test(tail) || /^[,，]/.test(tail);
  if (!status || isChoice || !isClear) return { status: undefined, body: text };
  const others = source.map(({ raw }) => raw);
  return {
    status,
    body: others
      .toSpliced(at, 1, ...(remark ? [remark] : []))
      .join('\n')
      .trimEnd(),
  };
}
