// Lets an agent wait for an answer inside a tool call.
import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import { labelled } from '../../../agents/labels';
import type { OutboxEntry } from '../../../agents/outbox-entry';
import type { Transcripts } from '../../../store/transcripts';
import type { AgentActor } from '../actor';
import type { Members } from '../members';
import { fitsInToolResult } from '../own-tools';

/** The sender of an answer or of a direct question. A question ends a wait too, or two agents could wait for each other. */
function senderOf({ routing }: OutboxEntry): string | undefined {
  const to = routing?.hops ? routing.replyTo[0]?.to : undefined;
  const asker = !to || 'channel' in to || 'task' in to ? undefined : 'agent' in to ? to.agent : to.remote.asker;
  return routing?.answerOf ?? asker;
}

const comesLater = (state: string): MusterError =>
  new MusterError('deferred', `${state}. You can end your turn: the answer will come as a message.`);

/** Takes the next answer out of the caller's queue, so that it does not also come as a message. */
async function takeAnswer(
  { self, timeoutSignal, signal }: AgentActor,
  senders: string[] | undefined,
  untilSenderRests?: (signal: AbortSignal) => Promise<void>,
): Promise<string | undefined> {
  const isWanted = (entry: OutboxEntry): boolean => {
    const sender = senderOf(entry);
    return (
      !entry.isSent && !entry.routing?.awaitsVerdict && sender !== undefined && (!senders || senders.includes(sender))
    );
  };
  const find = (): OutboxEntry | undefined => self.outbox.entries.find(isWanted);
  const done = new AbortController();
  const waiting = AbortSignal.any([done.signal, ...(timeoutSignal ? [timeoutSignal] : [])]);
  const waits = [self.until(() => find() !== undefined, waiting), untilSenderRests?.(waiting)];
  await Promise.race(waits.filter(Boolean)).catch(() => {});
  done.abort();

  const entry = signal?.aborted ? undefined : find();
  if (!entry) return undefined;
  const message = self.outbox.read(entry.id);
  if (!fitsInToolResult(message))
    throw new MusterError(
      'deferred',
      `${message.from} has written more than a tool can return. End your turn: all of it will come as a message.`,
    );
  self.outbox.setReceipt({ id: entry.id, state: 'delivered' });
  const advice = message.via ? '' : '\n(The sender is waiting for your answer: use send_message with answer set.)';
  return labelled(message) + advice;
}

/** From anyone, or from an agent on another host, for which `senders` has its id and its name. */
export async function waitForAnswer(actor: AgentActor, senders?: string[]): Promise<string> {
  const answer = await takeAnswer(actor, senders);
  if (answer === undefined) throw comesLater('No answer has come yet');
  return answer;
}

/** From an agent of this host. The wait also ends when that agent has nothing more to do. */
export async function waitForLocalAnswer(
  { members, transcripts }: { members: Members; transcripts: Transcripts },
  actor: AgentActor,
  other: AgentHandle,
): Promise<string> {
  const { record } = other;
  const isAtRest = (): boolean => {
    const hasNothingToDo = other.outbox.entries.length === 0 || members.get(other).needsResume === true;
    const isBeingJudged = actor.self.outbox.entries.some(
      ({ routing }) => routing?.awaitsVerdict && routing.answerOf === record.id,
    );
    return other.status !== 'starting' && !record.state.turn && hasNothingToDo && !isBeingJudged;
  };
  const answer = await takeAnswer(actor, [record.id], (signal) => other.until(isAtRest, signal));
  if (answer !== undefined) return answer;
  if (!other.isDisposed && !isAtRest())
    throw comesLater(
      `${record.name} is still ${other.status === 'idle' && other.describe().verdict?.state === 'checking' ? 'being checked' : other.status}`,
    );
  // Only a parent is shown the last words again.
  const text = actor.self.record.id === record.parentId && transcripts.lastWords(record.id);
  const last = text ? ` Its last answer was:\n${labelled({ text, from: record.name, via: { kind: 'answer' } })}` : '';
  return `${record.name} is ${other.status}, with no new answer.${last}`;
}
