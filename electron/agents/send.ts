import type { Receipt } from '../../shared/contract/agents/turns';
import { MusterError } from '../../shared/contract/errors';
import type { Database } from '../store/database';
import type { Composer } from './composer';
import type { AgentHandle } from './handle';
import type { Interrupts } from './interrupts';
import { notWorking } from './refusals';

interface SendDeps {
  agent: AgentHandle;
  composer: Composer;
  interrupts: Interrupts;
  db: Database;
}

const PLACES = { queue: undefined, steer: 'steer', now: 'first' } as const;

/** Checks a message, queues it, and wakes or interrupts the agent for it. The same id twice is one message. */
export async function sendMessage(
  { agent, composer, interrupts, db }: SendDeps,
  ...[{ text, id, how, attachments }, envelope, alongside]: Parameters<AgentHandle['send']>
): Promise<Receipt> {
  const { outbox, record } = agent;
  const findKnown = (): Receipt | undefined => (id === undefined ? undefined : outbox.receipt(id));
  if (attachments.length > 0 && !findKnown()) await composer.checkAttachments(attachments);
  const known = findKnown();
  if (known) return known;
  const { name, problem } = record;
  if (agent.status === 'exited')
    throw new MusterError('not-running', problem?.message ?? `${name} has exited; resume it first.`);
  if (how === 'steer' && !agent.isBusy) throw notWorking(agent, 'steer');
  if (how === 'steer' && !agent.can.steer)
    throw new MusterError('unsupported', `${name} cannot be steered; queue the message, or interrupt with --now.`);

  const added = db.transaction(() => {
    alongside?.();
    return outbox.add({ id, text, ...envelope, place: PLACES[how], ...(attachments.length > 0 && { attachments }) });
  });
  const receipt = { ...added, reason: outbox.reason };
  // A failure shows as the agent's problem, and the message stays queued.
  if (!outbox.isPaused && !envelope.routing) agent.wake().catch(() => {});
  if (how !== 'now' || !agent.isBusy) return receipt;
  await interrupts.endTurn(receipt.id);
  return outbox.receipt(receipt.id) ?? receipt;
}
