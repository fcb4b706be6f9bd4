import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isUser } from '../../../../shared/contract/address';
import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import { FROM_MUSTER } from '../../../agents/labels';
import type { Outgoing } from '../../../agents/outbox';
import type { ReplyRouting, ReplyTarget } from '../../../agents/outbox-entry';
import { userOf } from '../../../core/actor';
import type { EventBus } from '../../../core/events';
import { type AgentActor, forbidden, keyOf, type TeamActor } from '../actor';
import type { Confinement } from '../confinement';
import type { MemberTurn } from '../member';
import type { Members } from '../members';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { TaskStore } from '../tasks/task-store';
import { askerIdOf, carriedBy, nextHops, remoteSenderOf } from './reply-targets';
import type { ResultVerdicts } from './result-verdicts';

const MAX_PENDING = 16;

const without = (targets: ReplyTarget[], others: ReplyTarget[]): ReplyTarget[] =>
  targets.filter((target) => !others.some((other) => isDeepStrictEqual(target, other)));

const digestOf = (text: string): string => hash('sha256', text.trim());

/** Whether the agent's last message or post in this turn was this text, to this recipient. */
export const wasSentIn = ({ lastSent }: MemberTurn, to: string, text: string): boolean =>
  lastSent?.to === to && lastSent.digest === digestOf(text);

type RoutedMessage = Outgoing & { routing: ReplyRouting };

const blockedAnswerText = (sender: string): string => `The answer of ${sender} was blocked by a closed policy.`;

export function requireRoomInQueue({ outbox, record }: AgentHandle): void {
  if (outbox.isFull) throw new MusterError('invalid', `The queue of ${record.name} is full; try again later.`);
}

interface MessagesDeps {
  confinement: Confinement;
  members: Members;
  policies: Policies;
  tasks: TaskStore;
  results: ResultVerdicts;
  meshLink: MeshLink;
  events: EventBus;
}

/** Puts messages into agents' outboxes, and keeps track of who waits for each agent's reply. */
export class Messages {
  private readonly deps: MessagesDeps;

  constructor(deps: MessagesDeps) {
    this.deps = deps;
  }

  /** A message from the user or from an agent. */
  async send(actor: TeamActor, to: AgentHandle, params: CommandParams<'agent.send'>): Promise<Receipt> {
    const { members, policies, confinement } = this.deps;
    const { self } = actor;
    const id = keyOf(actor, params.id);
    if (!self) return to.send(actor.peer ? { ...params, id } : params, { from: userOf(actor) });
    const known = id && to.outbox.receipt(id);
    if (known) return known;
    const { id: recipientId, name } = to.record;
    if (to === self) throw new MusterError('invalid', `${name} cannot send a message to itself.`);
    const question = this.pendingReplies(self).find(
      (target) => 'agent' in target.to && target.to.agent === recipientId,
    );
    const isStranger = !members.areRelated(self, to);
    if (isStranger && policies.isClosed(to)) throw forbidden(self, `${name} takes no messages from outside its family`);
    const isOutsideSandbox = confinement.isOutside(self, to);
    const recipient = { subject: recipientId, name, isWaiting: question !== undefined, isStranger, isOutsideSandbox };
    policies.requireMayMessage({ ...actor, self }, recipient, params.text);
    requireRoomInQueue(to);

    const asAnswer = { replyTo: question?.next ?? [], hops: this.nextHops(self), answerOf: self.record.id };
    const envelope = params.isAnswer
      ? ({ via: { kind: 'answer' }, routing: asAnswer } as const)
      : { routing: this.questionRouting({ ...actor, self }) };
    return to.send({ ...params, id }, { from: self.record.name, ...envelope }, () => {
      if (params.isAnswer && question) this.removePending(self, question);
      this.recordSent(self, recipientId, params.text);
      this.beforeQueueing(to, true);
    });
  }

  /** Without `wakes`, an agent that was stopped gets the message when it is resumed. */
  deliver(to: AgentHandle, message: RoutedMessage, { wakes = false } = {}): void {
    to.commit(() => {
      this.beforeQueueing(to, wakes);
      to.outbox.add(message);
    });
  }

  note(to: AgentHandle, text: string, routing: ReplyRouting, place?: 'first'): void {
    this.deliver(to, { text, from: FROM_MUSTER, via: { kind: 'note' }, routing, place });
  }

  /** An answer needs no approval, but a closed policy stops it. */
  answer(from: AgentHandle, to: AgentHandle, message: Omit<RoutedMessage, 'from'>): void {
    const { name } = from.record;
    const isResult = from.record.parentId === to.record.id || message.via?.kind === 'result';
    const routing = { ...message.routing, ...(isResult && this.deps.results.isDue(from) && { awaitsVerdict: true }) };
    if (this.deps.policies.maySee(from, to)) this.deliver(to, { ...message, routing, from: name });
    else this.note(to, blockedAnswerText(name), message.routing);
  }

  answerFromRemote(to: AgentHandle, message: RoutedMessage): void {
    if (!this.deps.policies.isClosed(to)) this.deliver(to, message);
    else this.note(to, blockedAnswerText(message.from), message.routing);
  }

  /** Sends the last words of a turn to the agent that asked, on this host or another. */
  reply(agent: AgentHandle, target: ReplyTarget, turn: MemberTurn, text: string, hops: number): void {
    const { members, policies, meshLink } = this.deps;
    const { id, name } = agent.record;
    const [asker, remote] = [members.byId(askerIdOf(target)), remoteSenderOf(target)];
    if (remote && policies.isClosed(agent)) this.tellAskers(agent, [target], blockedAnswerText(name), hops);
    else if (remote && !wasSentIn(turn, remote.asker, text))
      meshLink.current?.messages.reply(agent, remote, text, hops, false);
    else if (asker && !wasSentIn(turn, asker.record.id, text))
      this.answer(agent, asker, {
        text,
        via: { kind: 'answer' },
        routing: { replyTo: target.next, hops, answerOf: id },
      });
  }

  /** Sends the askers a note from Muster in place of the agent's answer. */
  tellAskers(agent: AgentHandle, targets: ReplyTarget[], text: string, hops = 1): void {
    const { members, meshLink } = this.deps;
    for (const target of targets) {
      const asker = members.byId(askerIdOf(target));
      if (asker) this.note(asker, text, { replyTo: target.next, hops, answerOf: agent.record.id });
      const remote = remoteSenderOf(target);
      if (remote) meshLink.current?.messages.reply(agent, remote, text, hops, true);
    }
  }

  /** Gives up the agent's paused or unfinished turn. `why` follows its name in the note to those who wait. */
  abandon(agent: AgentHandle, why: string): void {
    const { members } = this.deps;
    const { pausedTurn, unfinishedReplies = [] } = members.get(agent);
    members.change(agent, { pausedTurn: undefined, unfinishedReplies: undefined });
    const targets = [...(pausedTurn?.pendingReplies ?? []), ...unfinishedReplies];
    this.tellAskers(agent, targets, `${agent.record.name} ${why}, and will not answer.`);
  }

  /** Passes each receipt on to the Team panel, and to the host that the message came from. */
  onChange(_agent: AgentHandle, change: AgentChange): void {
    if (change.type !== 'receipt') return;
    if (change.entry.routing) this.deps.events.publish({ type: 'team', part: 'messages' });
    this.deps.meshLink.current?.messages.onReceipt(change.receipt);
  }

  /** Who gets the last words of the agent's present turn. */
  pendingReplies(agent: AgentHandle): ReplyTarget[] {
    return this.deps.members.get(agent).turn.pendingReplies;
  }

  /** For a message that continues the present turn's work, such as the reason for a denial. */
  turnRouting(agent: AgentHandle): ReplyRouting | undefined {
    const replyTo = this.pendingReplies(agent);
    return replyTo.length > 0 ? { replyTo, hops: 0 } : undefined;
  }

  /** Whether the user is to read the last words of the present turn, and not only a teammate. */
  isTurnForUser(agent: AgentHandle): boolean {
    const { pendingReplies, isForUser } = this.deps.members.get(agent).turn;
    return pendingReplies.length === 0 || isForUser === true;
  }

  addPending(agent: AgentHandle, targets: ReplyTarget[], hops: number): void {
    const { members } = this.deps;
    const { turn } = members.get(agent);
    members.changeTurn(agent, {
      pendingReplies: [...turn.pendingReplies, ...without(targets, turn.pendingReplies)].slice(0, MAX_PENDING),
      hops: Math.max(turn.hops, hops),
      isForUser: targets.some((target) => this.isUser(target)) || turn.isForUser,
    });
  }

  removePending(agent: AgentHandle, ...targets: ReplyTarget[]): void {
    this.deps.members.changeTurn(agent, { pendingReplies: without(this.pendingReplies(agent), targets) });
  }

  /** Keeps these replies for the turn that continues the agent's work. */
  addUnfinished(agent: AgentHandle, targets: ReplyTarget[]): void {
    const { members } = this.deps;
    members.change(agent, { unfinishedReplies: [...(members.get(agent).unfinishedReplies ?? []), ...targets] });
  }

  /** The agent has sent this text itself, to an agent or to a `#channel`. */
  recordSent(agent: AgentHandle, to: string, text: string): void {
    this.deps.members.changeTurn(agent, { lastSent: { to, digest: digestOf(text) } });
  }

  nextHops(agent: AgentHandle): number {
    return nextHops(this.deps.members.get(agent));
  }

  /** The routing of a message whose answer comes back to this agent. */
  questionRouting(actor: AgentActor): ReplyRouting {
    const target = { to: { agent: actor.self.record.id }, next: this.carriedBy(actor) };
    return { replyTo: [target], hops: actor.approval ? 1 : this.nextHops(actor.self) };
  }

  carriedBy(actor: AgentActor): ReplyTarget[] {
    return carriedBy(this.deps.members.get(actor.self), actor);
  }

  /** Call this in the transaction that queues a team's message. */
  private beforeQueueing(to: AgentHandle, wakes: boolean): void {
    if (wakes && !to.record.launch) this.deps.members.change(to, { needsResume: undefined });
    this.deps.events.publish({ type: 'team', part: 'messages' });
  }

  private isUser({ to }: ReplyTarget): boolean {
    if ('task' in to) return isUser(this.deps.tasks.getLive(to.task)?.from ?? '');
    return 'channel' in to && (to.remote ? isUser(to.remote.asker) : !to.asker);
  }
}
