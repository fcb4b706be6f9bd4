import type { TeamMessage } from '../../../../shared/contract/teams/schemas';
import { clipped } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import type { Transcripts } from '../../../store/transcripts';

const SHOWN_MESSAGES = 100;
const SHOWN_CHARS = 2000;

/** The last messages to these agents, oldest first. Posts and the user's messages are left out. */
export function recentMessages(transcripts: Transcripts, recipients: AgentHandle[]): TeamMessage[] {
  const all = recipients.flatMap(({ record }) =>
    transcripts
      .teamMessages(record.id, SHOWN_MESSAGES)
      .reverse()
      .flatMap((row) => (row.kind === 'message' && row.via?.kind !== 'post' ? { ...row, to: record.name } : [])),
  );
  return all
    .sort((a, b) => a.at - b.at)
    .slice(-SHOWN_MESSAGES)
    .map(({ at, from, to, text, via, receipt }) => ({ at, from, to, via, receipt, text: clipped(text, SHOWN_CHARS) }));
}
