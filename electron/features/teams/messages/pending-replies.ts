import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isUser } from '../../../../shared/contract/address';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { ReplyRouting, ReplyTarget } from '../../../agents/outbox-entry';
import type { AgentActor } from '../actor';
import type { Members, MemberTurn } from '../member';
import type { MeshLink } from '../remote-teams';
import type { TaskStore } from '../tasks/task-store';
import type { Delivery } from './delivery';
import { askerIdOf, remoteSenderOf } from './reply-targets';

/** In a longer chain of questions, the first askers get no answer. */
const MAX_CHAIN = 8;
const MAX_PENDING = 16;

const limitDepth = (targets: ReplyTarget[], depth: number): ReplyTarget[] =>
  depth === 0 ? [] : targets.map(({ to, next }) => ({ to, next: limitDepth(next, depth - 1) }));

const without = (targets: ReplyTarget[], others: ReplyTarget[]): ReplyTarget[] =>
  targets.filter((target) => !others.some((other) => isDeepStrictEqual(target, other)));

const digestOf = (text: string): string => hash('sha256', text.trim());

/** Whether the agent's last message or post in this turn was this text, to this recipient. */
export const wasSentIn = ({ lastSent }: MemberTurn, to: string, text: string): boolean =>
  lastSent?.to === to && lastSent.digest === digestOf(text);

interface PendingRepliesDeps {
  agents: Agents;
  members: Members;
  tasks: TaskStore;
  delivery: Delivery;
  meshLink: MeshLink;
}

/** Keeps track of who waits for each agent's reply, and tells them when none will come. */
export class PendingReplies {
  private readonly deps: PendingRepliesDeps;

  constructor(deps: PendingRepliesDeps) {
    this.deps = deps;
  }

  /** Who gets the last words of the agent's present turn. */
  of(agent: AgentHandle): ReplyTarget[] {
    return this.deps.members.get(agent).turn.pendingReplies;
  }

  /** For a message that continues the present turn's work, such as the reason for a denial. */
  turnRouting(agent: AgentHandle): ReplyRouting | undefined {
    const replyTo = this.of(agent);
    return replyTo.length > 0 ? { replyTo, hops: 0 } : undefined;
  }

  /** Whether the user is to read the last words of the present turn, and not only a teammate. */
  isTurnForUser(agent: AgentHandle): boolean {
    const { pendingReplies, isForUser } = this.deps.members.get(agent).turn;
    return pendingReplies.length === 0 || isForUser === true;
  }

  /** The hops of a message that the agent sends now. */
  nextHops(agent: AgentHandle): number {
    const { hasWorked, hops } = this.deps.members.get(agent).turn;
    return hasWorked ? 1 : hops + 1;
  }

  /** The replies that travel with a question of this agent's, and are pending again once it has the answer. */
  carriedBy({ self, approval }: AgentActor): ReplyTarget[] {
    return limitDepth(approval?.replyTo ?? this.of(self), MAX_CHAIN);
  }

  /** The routing of a message whose answer comes back to this agent. */
  questionRouting(actor: AgentActor): ReplyRouting {
    const target = { to: { agent: actor.self.record.id }, next: this.carriedBy(actor) };
    return { replyTo: [target], hops: actor.approval ? 1 : this.nextHops(actor.self) };
  }

  add(agent: AgentHandle, targets: ReplyTarget[], hops: number): void {
    const { members } = this.deps;
    const { turn } = members.get(agent);
    members.changeTurn(agent, {
      pendingReplies: [...turn.pendingReplies, ...without(targets, turn.pendingReplies)].slice(0, MAX_PENDING),
      hops: Math.max(turn.hops, hops),
      isForUser: targets.some((target) => this.isUser(target)) || turn.isForUser,
    });
  }

  remove(agent: AgentHandle, ...targets: ReplyTarget[]): void {
    this.deps.members.changeTurn(agent, { pendingReplies: without(this.of(agent), targets) });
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

  /** Gives up the agent's paused or unfinished turn. `why` follows its name in the note to those who wait. */
  abandon(agent: AgentHandle, why: string): void {
    const { members } = this.deps;
    const { pausedTurn, unfinishedReplies = [] } = members.get(agent);
    members.change(agent, { pausedTurn: undefined, unfinishedReplies: undefined });
    const targets = [...(pausedTurn?.pendingReplies ?? []), ...unfinishedReplies];
    this.sendNote(agent, targets, `${agent.record.name} ${why}, and will not answer.`);
  }

  /** Sends the askers a note from Muster in place of the agent's answer. */
  sendNote(agent: AgentHandle, targets: ReplyTarget[], text: string, hops = 1): void {
    const { agents, delivery, meshLink } = this.deps;
    for (const target of targets) {
      const asker = agents.get(askerIdOf(target));
      if (asker) delivery.note(asker, text, { replyTo: target.next, hops, answerOf: agent.record.id });
      const remote = remoteSenderOf(target);
      if (remote) meshLink.current?.messages.reply(agent, remote, text, hops, true);
    }
  }

  private isUser({ to }: ReplyTarget): boolean {
    if ('task' in to) return isUser(this.deps.tasks.getLive(to.task)?.from ?? '');
    return 'channel' in to && (to.remote ? isUser(to.remote.asker) : !to.asker);
  }
}
