import { digest } from '../../base/digest.ts';
import { remove } from '../../base/write.ts';
import { EVENTS, STDERR } from '../protocol/files.ts';
import { scratchFile } from '../store/location.ts';
import { saveFeature } from '../store/session.ts';
import type { Crew } from './context.ts';
import { announce, progressOf, record } from './record.ts';

export interface Assignment {
  activity: 'Plan' | 'Build' | 'Review' | 'Polish';
  title: string;
  /** What the agent is asked. A reply that outlived a killed run is used only for the very same question. */
  question: string;
}

/** Holds an agent's turn, unless a killed run already got the answer. The caller's next save closes the turn. */
export async function takeTurn<Result>(
  crew: Crew,
  { activity, title, question }: Assignment,
  agent: { salvage(events: string): Result | undefined; ask(turn: ReturnType<typeof supervisionFor>): Promise<Result> },
): Promise<Result> {
  const { feature } = crew.desk.board;
  const supervision = supervisionFor(crew, activity);
  const key = digest(question);
  announce(crew, `${activity}: ${title}`);
  record(crew, `${activity} · ${title}`);
  let result = feature.turn === key ? agent.salvage(supervision.outputFile) : undefined;
  if (!result) {
    remove(supervision.outputFile);
    feature.turn = key;
    saveFeature(crew.desk);
    crew.hasSpent = true;
    result = await agent.ask(supervision);
  }
  crew.desk.board.feature.turn = undefined;
  crew.desk.board.work = undefined;
  return result;
}

function supervisionFor({ desk, options }: Crew, activity: string) {
  const { place } = desk.board;
  return {
    lock: desk.lock,
    limits: options,
    outputFile: scratchFile(place, EVENTS),
    errorFile: scratchFile(place, STDERR),
    onProgress: progressOf(activity),
  };
}
