import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { OutboxEntry, ReplyTarget } from '../../../agents/outbox-entry';
import { type Members, NO_TURN } from '../member';
import { isOwnTool } from '../own-tools';
import type { TaskOutcomes } from '../tasks/outcomes';
import type { PendingReplies } from './pending-replies';
import { askerIdOf } from './reply-targets';
import type { TurnAnswers } from './turn-answers';
import type { UnfinishedWork } from './unfinished-work';

interface TurnTrackerDeps {
  members: Members;
  pendingReplies: PendingReplies;
  answers: TurnAnswers;
  unfinished: UnfinishedWork;
  outcomes: TaskOutcomes;
}

/** Follows an agent's messages, turns and stops, so that whoever asked it gets an answer or is told why not. */
export class TurnTracker {
  private readonly deps: TurnTrackerDeps;

  constructor(deps: TurnTrackerDeps) {
    this.deps = deps;
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    const { members, unfinished } = this.deps;
    const ending = agent.record.launch?.ending;
    switch (change.type) {
      case 'receipt':
        return this.onReceipt(agent, change.entry, change.receipt);
      case 'row':
        if (change.body.kind === 'tool' && !isOwnTool(change.body)) members.changeTurn(agent, { hasWorked: true });
        return;
      case 'resume-requested':
        return members.change(agent, { needsResume: undefined });
      case 'launching':
        if (ending?.kind !== 'relaunch') members.change(agent, { needsResume: undefined });
        return;
      case 'turn-started':
        members.change(agent, { activity: undefined, ...(!ending && { needsResume: undefined }) });
        return unfinished.onTurnStarted(agent);
      case 'turn-ended':
        return this.onTurnEnded(agent);
      case 'stopped': {
        const willContinue = !ending || ending.kind === 'sleep' || ending.kind === 'relaunch';
        if (agent.record.problem || !(willContinue || members.get(agent).unfinishedReplies)) this.markStopped(agent);
        return members.change(agent, { allowedSubjects: [], activity: undefined });
      }
    }
  }

  /** The agent is stopping. Those who wait for it get a note, except for the agents in `informedIds`. */
  markStopped(agent: AgentHandle, informedIds: string[] = []): void {
    const { members, pendingReplies, outcomes } = this.deps;
    const { name, problem } = agent.record;
    const { turn, pausedTurn, unfinishedReplies, needsResume: wasStopped } = members.get(agent);
    const uninformed = (targets: ReplyTarget[]): ReplyTarget[] =>
      targets.filter((target) => !informedIds.includes(askerIdOf(target) ?? ''));
    const queued = agent.outbox.entries.flatMap(({ routing, isSent }) =>
      isSent || routing?.answerOf ? [] : (routing?.replyTo ?? []),
    );
    members.change(agent, {
      needsResume: true,
      turn: { ...turn, pendingReplies: uninformed(turn.pendingReplies) },
      pausedTurn: pausedTurn?.pendingReplies && { pendingReplies: uninformed(pausedTurn.pendingReplies) },
      unfinishedReplies: unfinishedReplies && uninformed(unfinishedReplies),
    });
    pendingReplies.abandon(agent, 'has stopped');
    // An agent that is working on its task keeps it until its processes have ended.
    if (!agent.record.state.turn && !agent.outbox.sent) outcomes.release(agent);
    const text = `${name} has stopped with your message queued. ${problem?.message ?? ''}`.trim();
    if (!wasStopped) pendingReplies.sendNote(agent, uninformed(queued), text);
  }

  private onReceipt(agent: AgentHandle, { routing, isSent }: OutboxEntry, { state, reason }: Receipt): void {
    const { members, pendingReplies } = this.deps;
    if (!routing) {
      if (state !== 'delivered') members.changeTurn(agent, { isForUser: state === 'sent' });
      return;
    }
    const { replyTo, hops, answerOf } = routing;
    if (state === 'sent' || state === 'delivered') {
      if (!isSent) pendingReplies.add(agent, replyTo, hops);
      return;
    }
    pendingReplies.remove(agent, ...replyTo);
    const text = `Your message to ${agent.record.name} is ${state}. ${reason ?? ''}`.trim();
    if (!answerOf && state !== 'queued') pendingReplies.sendNote(agent, replyTo, text);
  }

  private onTurnEnded(agent: AgentHandle): void {
    const { members, pendingReplies, unfinished, answers } = this.deps;
    const { turn, pausedTurn } = members.get(agent);
    const isCompleted = agent.record.state.lastTurn?.outcome === 'completed';
    const hops = pendingReplies.nextHops(agent);
    members.change(agent, { turn: NO_TURN });
    if (pausedTurn && !isCompleted) {
      const kept = [...(pausedTurn.pendingReplies ?? []), ...turn.pendingReplies];
      return members.change(agent, { pausedTurn: { pendingReplies: kept } });
    }
    if (!pausedTurn?.pendingReplies) members.change(agent, { pausedTurn: undefined });
    if (!isCompleted) return this.onTurnNotCompleted(agent, turn.pendingReplies, hops);
    unfinished.onTurnCompleted(agent);
    answers.send(agent, turn, hops);
  }

  private onTurnNotCompleted(agent: AgentHandle, targets: ReplyTarget[], hops: number): void {
    const { members, pendingReplies } = this.deps;
    const { state, launch, pending, name } = agent.record;
    const { outcome, failure } = state.lastTurn ?? {};
    const { unfinishedReplies } = members.get(agent);
    const isLimit = failure?.kind === 'quota' || failure?.retryAt !== undefined;
    const isPromptReturned = agent.outbox.entries.some(({ returnedAs }) => returnedAs === 'prompt');
    const isHandOver = unfinishedReplies !== undefined && launch?.ending !== undefined;
    if (isHandOver || (isPromptReturned && !failure)) {
      if (targets.length > 0) pendingReplies.addUnfinished(agent, targets);
      return;
    }
    members.change(agent, { needsResume: true });
    if (isLimit || (outcome === 'interrupted' && pending?.view)) {
      pendingReplies.addUnfinished(agent, targets);
      const cause = failure ? `has reached a limit (${failure.message})` : 'was interrupted';
      return pendingReplies.sendNote(agent, targets, `${name} ${cause}, and will answer if it continues.`, hops);
    }
    members.change(agent, { unfinishedReplies: undefined });
    const text = failure
      ? `The turn of ${name} failed: ${failure.message}`
      : outcome === 'unknown'
        ? `The turn of ${name} is over, but Muster could not read how it ended.`
        : `${name} was interrupted before it answered.`;
    pendingReplies.sendNote(agent, [...targets, ...(unfinishedReplies ?? [])], text, hops);
  }
}
