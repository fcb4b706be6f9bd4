import { MusterError } from '../../../../shared/contract/errors';
import type { AgentHandle } from '../../../agents/handle';
import { labelled } from '../../../agents/labels';
import type { OutboxEntry } from '../../../agents/outbox-entry';
import type { Transcripts } from '../../../store/transcripts';
import type { AgentActor } from '../actor';
import type { Members } from '../member';

/** The sender of an answer or of a direct question. A question ends a wait too, or two agents could wait for each other. */
function senderOf({ routing }: OutboxEntry): string | undefined {
  const to = routing?.hops ? routing.replyTo[0]?.to : undefined;
  const asker = !to || 'channel' in to || 'task' in to ? undefined : 'agent' in to ? to.agent : to.remote.asker;
  return routing?.answerOf ?? asker;
}

/** Lets an agent wait for an answer inside a tool call. */
export class AnswerWaits {
  private readonly members: Members;
  private readonly transcripts: Transcripts;

  constructor(members: Members, transcripts: Transcripts) {
    this.members = members;
    this.transcripts = transcripts;
  }

  /**
   * Takes the next answer out of the caller's queue, so that it does not also come as a message. For an agent on another
   * host, `awaited` is its id and its name.
   */
  async take({ self, timeoutSignal, signal }: AgentActor, awaited?: AgentHandle | string[]): Promise<string> {
    const local = Array.isArray(awaited) ? undefined : awaited;
    const senders = Array.isArray(awaited) ? awaited : local && [local.record.id];
    const isWanted = (entry: OutboxEntry): boolean => {
      const sender = senderOf(entry);
      return !entry.isSent && sender !== undefined && (!senders || senders.includes(sender));
    };
    const find = (): OutboxEntry | undefined => self.outbox.entries.find(isWanted);
    const done = new AbortController();
    const waiting = AbortSignal.any([done.signal, ...(timeoutSignal ? [timeoutSignal] : [])]);
    const waits = [self.until(() => find() !== undefined, waiting), local?.until(() => this.isAtRest(local), waiting)];
    await Promise.race(waits.filter(Boolean)).catch(() => {});
    done.abort();

    const entry = signal?.aborted ? undefined : find();
    if (entry) {
      const message = self.outbox.read(entry.id);
      self.outbox.setReceipt({ id: entry.id, state: 'delivered' });
      return (
        labelled(message) +
        (message.via ? '' : '\n(The sender is waiting for your answer: use send_message with answer set.)')
      );
    }
    if (local && (local.isDisposed || this.isAtRest(local))) return this.describeNoAnswer(self, local);
    const state = local ? `${local.record.name} is still ${local.status}` : 'No answer has come yet';
    throw new MusterError('deferred', `${state}. You can end your turn: the answer will come as a message.`);
  }

  private isAtRest(agent: AgentHandle): boolean {
    const hasNothingToDo = agent.outbox.entries.length === 0 || this.members.get(agent).needsResume === true;
    return agent.status !== 'starting' && !agent.record.state.turn && hasNothingToDo;
  }

  /** Only a parent is shown the last words again. */
  private describeNoAnswer(self: AgentHandle, { record: { id, name, parentId }, status }: AgentHandle): string {
    const text = self.record.id === parentId && this.transcripts.lastWords(id);
    const last = text ? ` Its last answer was:\n${labelled({ text, from: name, via: { kind: 'answer' } })}` : '';
    return `${name} is ${status}, with no new answer.${last}`;
  }
}
