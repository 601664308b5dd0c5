import type { State } from './state.ts';

const NAMES = { claude: 'Claude', codex: 'Codex', user: 'User' };

export type Speakers = Pick<State, 'lead' | 'partner'>;

/** What the log calls each side. Neither name begins with the other, so a heading is never taken for the other's. */
export const namesOf = ({ lead, partner }: Speakers) => ({
  lead: lead === partner ? `Lead ${NAMES[lead]}` : NAMES[lead],
  partner: NAMES[partner],
});

/** The lead inside a sentence. */
export const leadInProse = (speakers: Speakers) => (speakers.lead === 'user' ? 'the user' : namesOf(speakers).lead);

/** The tag that frames the lead's texts in a prompt. */
export const leadTag = ({ lead, partner }: Speakers) => (lead === partner ? 'lead' : lead);
