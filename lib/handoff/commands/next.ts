import { attempt, UserError } from '../../base/errors.ts';
import { excerpt, lines, oneLine, paragraphs } from '../../base/text.ts';
import { makeIgnoredFolder, writeWhole } from '../../base/write.ts';
import { MAX_OUTPUT, type Report } from '../../cli/output.ts';
import { isWorking } from '../../process/lock-holder.ts';
import { actionOf, nextLine } from '../moves/advice.ts';
import {
  objectionSection,
  openFindingsSection,
  polishInstructions,
  reviewSections,
  SEVERITY_GUIDE,
  specSection,
  taskInstructions,
  tasksSection,
} from '../moves/brief.ts';
import { ACTORS, OBJECTION } from '../protocol/files.ts';
import { VERDICT_SHAPE } from '../protocol/review/verdict.ts';
import { type Board, isIdle, readBoard } from '../protocol/state.ts';
import { withLapse } from '../store/load.ts';
import {
  findPlace,
  inFolder,
  lockFile,
  type PlaceOptions,
  requireOwnFolder,
  scratchFile,
  step,
} from '../store/location.ts';

type Tool = 'claude' | 'codex';

interface Brief {
  lead: string;
  sections: string[];
  close: string;
}

const PLAN_SHAPE =
  '{"feature": "Name", "spec_file": "specs/name.md", "tasks": [{"id": 1, "desc": "...", "files": ["src/a.ts"], "depends_on": []}]}';

/** Codex passes on the variables of a Claude Code that started it, so its own marks are looked for first. */
function callingTool(): Tool | undefined {
  if (process.env.CODEX_THREAD_ID || process.env.CODEX_CI || process.env.CODEX_SANDBOX_NETWORK_DISABLED) return 'codex';
  return process.env.CLAUDECODE ? 'claude' : undefined;
}

function briefOf(board: Board): Brief {
  const { phase, place } = board;
  // A name for each turn: Claude Code will not write over a file that it has not read, and an old draft must not be sent.
  const since = board.entries.get(OBJECTION) ?? board.leader;
  const turn = since
    ? `-${Math.round(since.modified / 1000)
        .toString(36)
        .slice(-4)}`
    : '';
  const draft = (name: string) => inFolder(place, 'drafts', name.replace('.', `${turn}.`));
  const planStep = `write the tasks to ${draft('plan.json')}, then run: ${step(place, 'plan', '--file', draft('plan.json'))}`;
  const objectionHint = `The spec wins over the code. If it is wrong or unclear, do not edit it: write why to a file, and run "object --file FILE".`;
  if (isIdle(board)) {
    const lead =
      phase === 'done'
        ? 'The last feature is committed. To begin another, design it.'
        : 'Design the feature. Write no implementation.';
    return { lead, sections: [`A plan: ${PLAN_SHAPE}`], close: `Next: write the spec under specs/, ${planStep}` };
  }
  if (phase === 'spec-issue') {
    const lead =
      "Answer the objection in the spec. Keep the feature's name; a finished task stays finished while its id and desc do.";
    return {
      lead,
      sections: [objectionSection(board), specSection(board), tasksSection(board), `A plan: ${PLAN_SHAPE}`],
      close: `Next: revise the spec, ${planStep}`,
    };
  }
  if (phase === 'plan-ready')
    return {
      lead: `Build the next task. ${objectionHint}`,
      sections: [specSection(board)],
      close: taskInstructions(board),
    };
  if (phase === 'review-fixes') {
    return {
      lead: `Answer each P0 and P1. ${objectionHint}`,
      sections: [openFindingsSection(board), specSection(board)],
      close: polishInstructions(board),
    };
  }
  if (phase === 'review-passed') return { lead: 'The review has passed.', sections: [], close: nextLine(board) };
  const close = lines(
    `With a P0 or P1: write ${VERDICT_SHAPE} to ${draft('review.json')}, then run: ${step(place, 'review', 'fixes', '--file', draft('review.json'))}`,
    `Next, with none: ${step(place, 'review', 'pass')}`,
  );
  return {
    lead: `Review the change against the spec. Edit no code. ${SEVERITY_GUIDE}`,
    sections: reviewSections(board),
    close,
  };
}

/** The brief within `limit` characters. If it is longer, the whole of it goes to a file. */
export function briefText(board: Board, limit = MAX_OUTPUT): string {
  const { lead, sections, close } = briefOf(board);
  const head = `Phase: ${board.phase}${board.plan?.feature ? ` · ${oneLine(board.plan.feature, 100)}` : ''}\n${lead}`;
  const body = paragraphs(...sections);
  const room = limit - head.length - close.length - 600;
  const file = scratchFile(board.place, 'brief.md');
  const keepWhole = () => {
    makeIgnoredFolder(board.place.folder);
    writeWhole(file, `${paragraphs(head, body, close)}\n`, { durable: false });
    return `Read the rest before you go on: ${file}`;
  };
  const rest = body.length > room ? (attempt(keepWhole) ?? 'Read the spec and the files themselves.') : '';
  return paragraphs(head, excerpt(body, room, rest), close);
}

async function guidance(board: Board, caller: Tool | undefined): Promise<string> {
  const { phase, place, problems } = board;
  const actor = ACTORS[phase] === 'none' ? 'claude' : ACTORS[phase];
  if (await isWorking(lockFile(place)))
    return `Another command is at work here (phase ${phase}). Edit nothing.\nNext: ${step(place, 'wait')}`;
  if (problems.length > 0) return lines(`Phase: ${phase}, but no step can build on this:`, ...problems);
  if (caller && actor !== 'either' && actor !== caller) {
    return lines(
      `Not your turn: edit nothing, and tell the user to switch to ${actor === 'claude' ? 'Claude Code' : 'Codex'}. ${actionOf(board)}`,
      nextLine(board),
    );
  }
  try {
    return briefText(board);
  } catch (error) {
    if (error instanceof UserError) return `Phase: ${phase}, but this stands in the way: ${error.message}`;
    throw error;
  }
}

export async function next(options: PlaceOptions & { as: Tool | undefined }): Promise<Report> {
  const board = withLapse(readBoard(findPlace(options)));
  requireOwnFolder(board.place);
  const caller = options.as ?? callingTool();
  const text = await guidance(board, caller);
  return {
    text,
    data: {
      phase: board.phase,
      actor: ACTORS[board.phase],
      caller: caller ?? null,
      problems: board.problems,
      brief: text,
    },
  };
}
