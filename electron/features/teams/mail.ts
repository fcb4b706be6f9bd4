import { isRemote } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Receipt } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { TeamMessage } from '../../../shared/contract/teams/schemas';
import { clipped } from '../../../shared/util/text';
import { FROM_MUSTER, labelled } from '../../agents/labels';
import type { Exchange, Origin } from '../../agents/member';
import type { Outgoing } from '../../agents/outbox';
import type { OutboxEntry } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import { userOf } from '../../core/actor';
import { USER } from '../../core/api';
import type { AgentActor, TeamActor } from './actor';
import { areFamily } from './families';
import { forbidden } from './policies';
import { hopsFrom, originOf } from './replies';
import type { Teams } from './teams';

const SHOWN_MESSAGES = 100;
const SHOWN_CHARS = 2000;

/** An agent's keys are its own, so that one cannot take another's place. */
export function keyOf(actor: TeamActor, given: string | undefined): string | undefined {
  const key = given ?? actor.approval?.id;
  return key && `${actor.self?.record.id ?? userOf(actor)}:${key}`;
}

/** Brings messages to agents' outboxes. All that a team sends ends up in `deliver`. */
export class Mail {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  /** Unless it `wakes`, an agent that was stopped gets it when it is resumed. */
  deliver(to: Supervisor, message: Outgoing & { exchange: Exchange }, { wakes = false } = {}): void {
    to.ledger.commit(({ member }) => {
      if (wakes && !to.record.launch) member.isSidelined = undefined;
      to.outbox.add(message);
      this.teams.changed('messages');
    });
  }

  note(to: Supervisor, text: string, exchange: Exchange, place?: 'first'): void {
    this.deliver(to, { text, from: FROM_MUSTER, via: { kind: 'note' }, exchange, place });
  }

  /** An answer needs no approval, but does not pass a closed policy. */
  answer(from: Supervisor, to: Supervisor, message: Omit<Outgoing, 'from'> & { exchange: Exchange }): void {
    const { policies } = this.teams;
    const { name } = from.record;
    if (areFamily(from, to) || !(policies.isClosed(from) || policies.isClosed(to)))
      this.deliver(to, { ...message, from: name });
    else this.note(to, `The answer of ${name} is held back by a closed policy.`, message.exchange);
  }

  answerFromAfar(to: Supervisor, message: Outgoing & { exchange: Exchange }): void {
    if (!this.teams.policies.isClosed(to)) this.deliver(to, message);
    else this.note(to, `The answer of ${message.from} is held back by a closed policy.`, message.exchange);
  }

  async send(actor: TeamActor, to: Supervisor, params: CommandParams<'agent.send'>): Promise<Receipt> {
    const { self } = actor;
    const id = keyOf(actor, params.id);
    if (!self) return to.send(actor.peer ? { ...params, id } : params, { from: userOf(actor) });
    const known = id && to.outbox.receipt(id);
    if (known) return known;
    const { name } = to.record;
    if (to === self) throw new MusterError('invalid', `${name} cannot send a message to itself.`);
    const asked = self.record.member.turn.owed.find(
      (origin) => 'agent' in origin.to && origin.to.agent === to.record.id,
    );
    if (!areFamily(self, to)) {
      const { policies } = this.teams;
      if (policies.isClosed(to)) throw forbidden(self, `${name} takes no messages from outside its family`);
      const wish = {
        subject: `message ${to.record.id}`,
        title: `Wants to send a message to ${name}`,
        summary: params.text,
      };
      if (!asked || policies.isClosed(self)) policies.require({ ...actor, self }, 'messaging', wish);
    }
    if (to.outbox.isFull) throw new MusterError('invalid', `The queue of ${name} is full; try again later.`);
    const answered = { origins: asked?.next ?? [], hops: hopsFrom(self), answerOf: self.record.id };
    const envelope = params.isAnswer
      ? ({ via: { kind: 'answer' }, exchange: answered } as const)
      : { exchange: this.question({ ...actor, self }) };
    const { turn } = self.record.member;
    if (params.isAnswer) turn.owed = turn.owed.filter((origin) => origin !== asked);
    if (!to.record.launch) to.record.member.isSidelined = undefined;
    this.teams.replies.sent(self, to.record.id, params.text);
    const receipt = await to.send({ ...params, id }, { from: self.record.name, ...envelope });
    this.teams.changed('messages');
    return receipt;
  }

  /** What makes a message one whose answer comes back. */
  question(actor: AgentActor): Exchange {
    const origin: Origin = originOf(actor, { agent: actor.self.record.id });
    return { origins: [origin], hops: actor.approval ? 1 : hopsFrom(actor.self) };
  }

  async broadcast(names: string[], text: string): Promise<({ agent: string } & Receipt)[]> {
    const { roster, around } = this.teams;
    const agents = [...new Set(names.flatMap((name) => (isRemote(name) ? [] : roster.find(name))))];
    const shell = agents.find(({ provider }) => provider.kind === 'shell');
    if (shell)
      throw new MusterError('unsupported', `${shell.record.name} is a shell, which would run a message as commands.`);
    const away = await Promise.all(
      [...new Set(names.filter(isRemote))].map((agent) => around.run('agent.get', { agent }, USER) as Promise<Agent>),
    );
    return Promise.all(
      [...agents.map(({ record }) => record), ...away].map(async ({ name: agent }) => {
        const failed = ({ message }: Error): Receipt => ({ id: '', state: 'failed', reason: message });
        const sending = around.run('agent.send', { agent, text }, USER) as Promise<Receipt>;
        return { agent, ...(await sending.catch(failed)) };
      }),
    );
  }

  /** An answer that is taken here is delivered, and does not come again as a message. Another host's agent is given by its id and its name. */
  async takeAnswer({ self, timeoutSignal, signal }: AgentActor, awaited?: Supervisor | string[]): Promise<string> {
    const from = Array.isArray(awaited) ? undefined : awaited;
    // A question ends the wait too, or two agents would wait for each other.
    const isWanted = ({ exchange, isSent }: OutboxEntry): boolean => {
      const to = exchange?.hops ? exchange.origins[0]?.to : undefined;
      const asker = to && ('agent' in to ? to.agent : 'far' in to && !('channel' in to) ? to.far.asker : undefined);
      const sender = exchange?.answerOf ?? asker;
      return (
        !isSent &&
        sender !== undefined &&
        (!awaited || (Array.isArray(awaited) ? awaited : [awaited.record.id]).includes(sender))
      );
    };
    const find = (): OutboxEntry | undefined => self.record.outbox.find(isWanted);
    const isAtRest = (agent: Supervisor): boolean =>
      agent.status !== 'starting' &&
      !agent.record.state.turn &&
      (agent.record.outbox.length === 0 || !!agent.record.member.isSidelined);
    const over = new AbortController();
    const waiting = AbortSignal.any([over.signal, ...(timeoutSignal ? [timeoutSignal] : [])]);
    const waits = [self.until(() => find() !== undefined, waiting), from?.until(() => isAtRest(from), waiting)];
    await Promise.race(waits.filter(Boolean)).catch(() => {});
    over.abort();

    const entry = signal?.aborted ? undefined : find();
    if (entry) {
      const message = self.outbox.read(entry.id);
      self.ledger.setReceipt({ id: entry.id, state: 'delivered' });
      return labelled(message) + (message.via ? '' : '\n(It waits for you: use send_message with answer set.)');
    }
    if (from && (from.isDisposed || isAtRest(from))) {
      const { id, name } = from.record;
      const text = this.teams.store.transcripts.lastWords(id);
      const last =
        text && self.record.id === from.record.parentId
          ? ` Its last was:\n${labelled({ text, from: name, via: { kind: 'answer' } })}`
          : '';
      return `${name} is ${from.status}, with no new answer.${last}`;
    }
    const state = from ? `${from.record.name} is still ${from.status}` : 'No answer has come yet';
    throw new MusterError('deferred', `${state}. You can end your turn: the answer will come as a message.`);
  }

  /** Oldest first. */
  messagesOf(agent: Supervisor): TeamMessage[] {
    const all = this.teams.families.membersOf(agent).flatMap(({ record }) =>
      this.teams.store.transcripts
        .teamMessages(record.id, SHOWN_MESSAGES)
        .reverse()
        .flatMap((row) => (row.kind === 'message' && row.via?.kind !== 'post' ? { ...row, to: record.name } : [])),
    );
    return all
      .sort((a, b) => a.at - b.at)
      .slice(-SHOWN_MESSAGES)
      .map(({ at, from, to, text, via, receipt }) => ({
        at,
        from,
        to,
        via,
        receipt,
        text: clipped(text, SHOWN_CHARS),
      }));
  }

  /** Wakes an agent that has a team's message waiting. */
  pump(agent: Supervisor): void {
    const { outbox, isQueuePaused, member } = agent.record;
    const next = outbox.find(({ exchange }) => exchange);
    if (agent.status !== 'asleep' || !next || isQueuePaused || member.isSidelined) return;
    if (!this.teams.holdUp(agent, next)) this.teams.inBackground(agent.wake());
  }
}
