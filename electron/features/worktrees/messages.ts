// What Muster says to an agent about its work.
import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../../shared/contract/address';
import type { Receipt } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { AgentHandle } from '../../agents/handle';
import { GENERATED } from '../../store/transcripts';

/** Queues a message that Muster wrote at the user's request. The same `id` twice is one message. */
export function sendAsUser(agent: AgentHandle, text: string, id: string = randomUUID()): Promise<Receipt> {
  const { name, kind } = agent.record;
  if (kind !== 'agent')
    throw new MusterError('unsupported', `${name} is a shell, which would run a message as commands.`);
  return agent.send({ id: GENERATED + id, text, how: 'queue', attachments: [] }, { from: FROM_USER });
}

/** Says what was done to an agent's files: to the user in the transcript, and to the agent with its next turn. */
export function reportFileChange(agent: AgentHandle, toUser: string, toAgent = toUser): void {
  agent.commit(() => {
    agent.note(toUser);
    agent.brief(toAgent);
  });
}
