import { attempt } from '#base/errors';
import { excerpt, lines, oneLine, paragraphs } from '#base/text';
import { makeIgnoredFolder, writeWhole } from '#base/write';
import { MAX_OUTPUT } from '#cli/output';
import { OBJECTION } from '#handoff/protocol/files';
import { PHASES } from '#handoff/protocol/phases';
import { VERDICT_SHAPE } from '#handoff/protocol/review/verdict';
import { type FeatureState, isIdle } from '#handoff/protocol/state';
import { commandLine, inFolder, scratchFile } from '#handoff/store/location';
import { nextLine } from './advice.ts';
import {
  objectionSection,
  openFindingsSection,
  polishInstructions,
  reviewSections,
  SEVERITY_GUIDE,
  specSection,
  taskInstructions,
  tasksSection,
  userSection,
} from './sections.ts';

interface Brief {
  lead: string;
  sections: string[];
  close: string;
}

const PLAN_SHAPE =
  '{"feature": "Name", "spec_file": "specs/name.md", "tasks": [{"id": 1, "desc": "...", "files": ["src/a.ts"], "depends_on": []}]}';

function briefOf(state: FeatureState): Brief {
  const { phase, location } = state;
  // A name for each turn: Claude Code will not write over a file that it has not read, and an old draft must not be sent.
  const since = state.entries.get(OBJECTION) ?? state.leader;
  const turn = since
    ? `-${Math.round(since.modified / 1000)
        .toString(36)
        .slice(-4)}`
    : '';
  const draft = (name: string) => inFolder(location, 'drafts', name.replace('.', `${turn}.`));
  const planStep = `write the tasks to ${draft('plan.json')}, then run: ${commandLine(location, 'plan', '--file', draft('plan.json'))}`;
  const objectionHint = `The spec wins over the code. If it is wrong or unclear, do not edit it: write why to a file, and run "object --file FILE".`;
  if (isIdle(state)) {
    const lead =
      phase === 'done'
        ? 'The last feature is committed. To begin another, design it.'
        : 'Design the feature. Write no implementation.';
    return {
      lead,
      sections: [phase === 'init' ? userSection(state) : '', `A plan: ${PLAN_SHAPE}`],
      close: `Next: write the spec under specs/, ${planStep}`,
    };
  }
  if (phase === 'spec-issue') {
    const lead =
      "Answer the objection in the spec. Keep the feature's name; a finished task stays finished while its id and desc do.";
    return {
      lead,
      sections: [
        objectionSection(state),
        userSection(state),
        specSection(state),
        tasksSection(state),
        `A plan: ${PLAN_SHAPE}`,
      ],
      close: `Next: revise the spec, ${planStep}`,
    };
  }
  if (PHASES[phase].due === 'build')
    return {
      lead: `Build the next task. ${objectionHint}`,
      sections: [specSection(state)],
      close: taskInstructions(state),
    };
  if (PHASES[phase].due === 'polish') {
    return {
      lead: `Answer each P0 and P1. ${objectionHint}`,
      sections: [openFindingsSection(state), specSection(state)],
      close: polishInstructions(state),
    };
  }
  if (PHASES[phase].due === 'commit') return { lead: 'The review has passed.', sections: [], close: nextLine(state) };
  const close = lines(
    'Where a fault can be shown, give its finding a "repro": a shell command that fails until it is fixed. It runs with the project read-only.',
    `With a P0 or P1: write ${VERDICT_SHAPE} to ${draft('review.json')}, then run: ${commandLine(location, 'review', 'fixes', '--file', draft('review.json'))}`,
    `Next, with none: ${commandLine(location, 'review', 'pass')}`,
  );
  return {
    lead: `Review the change against the spec. Edit no code. ${SEVERITY_GUIDE}`,
    sections: reviewSections(state),
    close,
  };
}

/** The brief within `limit` characters. If it is longer, the whole of it goes to a file. */
export function briefText(state: FeatureState, limit = MAX_OUTPUT): string {
  const { lead, sections, close } = briefOf(state);
  const head = lines(
    `Phase: ${state.phase}${state.plan?.feature ? ` · ${oneLine(state.plan.feature, 100)}` : ''}`,
    state.location.worktree && `Work in ${state.location.project}, not in the main checkout.`,
    lead,
  );
  const body = paragraphs(...sections);
  const room = limit - head.length - close.length - 600;
  const file = scratchFile(state.location, 'brief.md');
  const keepWhole = () => {
    makeIgnoredFolder(state.location.folder);
    writeWhole(file, `${paragraphs(head, body, close)}\n`, { durable: false });
    return `Read the rest before you go on: ${file}`;
  };
  const rest = body.length > room ? (attempt(keepWhole) ?? 'Read the spec and the files themselves.') : '';
  return paragraphs(head, excerpt(body, room, rest), close);
}
