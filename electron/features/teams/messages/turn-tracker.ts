import type { Receipt } from '../../../../shared/contract/agents/turns';
import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';
import { clipped } from '../../../../shared/util/text';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { OutboxEntry, ReplyTarget } from '../../../agents/outbox-entry';
import type { Transcripts } from '../../../store/transcripts';
import { mentions } from '../channels/mentions';
import type { PostPublisher } from '../channels/publisher';
import { type MemberTurn, NO_TURN } from '../member';
import type { Members } from '../members';
import { isOwnTool } from '../own-tools';
import type { TaskOutcomes } from '../tasks/outcomes';
import { type Messages, wasSentIn } from './messages';
import { askerIdOf, leadsToAnyTask } from './reply-targets';

const CONTINUE = 'Your earlier work was interrupted. Carry on where you were.';

interface TurnTrackerDeps {
  members: Members;
  messages: Messages;
  outcomes: TaskOutcomes;
  publisher: PostPublisher;
  transcripts: Transcripts;
}

/**
 * Follows an agent's messages, turns and stops, so that whoever asked it gets an answer or is told why not.
 *
 * Work that a usage limit, a change of view or a hand-over has stopped is unfinished. It stays with its agent, because
 * starting it again would run its commands twice. Its replies wait for the turn that continues it.
 */
export class TurnTracker {
  private readonly deps: TurnTrackerDeps;

  constructor(deps: TurnTrackerDeps) {
    this.deps = deps;
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    const { members } = this.deps;
    const ending = agent.record.launch?.ending;
    switch (change.type) {
      case 'receipt':
        return this.onReceipt(agent, change.entry, change.receipt);
      case 'row':
        if (change.body.kind === 'tool' && !change.body.job && !isOwnTool(change.body))
          members.changeTurn(agent, { hasWorked: true });
        return;
      case 'resume-requested':
        return members.change(agent, { needsResume: undefined });
      case 'launching':
        if (ending?.kind !== 'relaunch') members.change(agent, { needsResume: undefined });
        return;
      case 'turn-started':
        members.change(agent, { activity: undefined, ...(!ending && { needsResume: undefined }) });
        return this.takeUpUnfinished(agent);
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
    const { members, messages, outcomes } = this.deps;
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
    messages.abandon(agent, 'has stopped');
    // An agent that is working on its task keeps it until its processes have ended.
    if (!agent.record.state.turn && !agent.outbox.sent) outcomes.release(agent);
    const text = `${name} has stopped with your message queued. ${problem?.message ?? ''}`.trim();
    if (!wasStopped) messages.tellAskers(agent, uninformed(queued), text);
  }

  onRemoving(agent: AgentHandle): void {
    this.deps.members.change(agent, { needsResume: true });
    agent.outbox.drop();
    this.deps.messages.abandon(agent, 'was removed');
  }

  /** Keeps the stop of a hand-over from giving the task back, and from telling askers that no answer will come. */
  beforeHandOver(agent: AgentHandle): void {
    const { members, messages } = this.deps;
    agent.commit(() => {
      const { turn, pausedTurn } = members.get(agent);
      messages.addUnfinished(agent, [...turn.pendingReplies, ...(pausedTurn?.pendingReplies ?? [])]);
      members.change(agent, { turn: { ...turn, pendingReplies: [] }, pausedTurn: undefined, needsResume: true });
    });
  }

  private onReceipt(agent: AgentHandle, { routing, isSent }: OutboxEntry, { state, reason }: Receipt): void {
    const { members, messages, outcomes } = this.deps;
    if (!routing) {
      if (state !== 'delivered') members.changeTurn(agent, { isForUser: state === 'sent' });
      return;
    }
    const { replyTo, hops, answerOf } = routing;
    if (state === 'sent' || state === 'delivered') {
      if (!isSent) messages.addPending(agent, replyTo, hops);
      return;
    }
    messages.removePending(agent, ...replyTo);
    const text = `Your message to ${agent.record.name} is ${state}. ${reason ?? ''}`.trim();
    if (state === 'queued') return;
    if (!answerOf) messages.tellAskers(agent, replyTo, text);
    // The agent's task may have waited for this answer alone.
    else if (!agent.record.state.turn && !members.get(agent).needsResume)
      outcomes.endUnlessWaiting(agent, () => this.lastWords(agent), hops);
  }

  private onTurnEnded(agent: AgentHandle): void {
    const { members, messages, outcomes } = this.deps;
    const { turn, pausedTurn } = members.get(agent);
    const isCompleted = agent.record.state.lastTurn?.outcome === 'completed';
    const hops = messages.nextHops(agent);
    members.change(agent, { turn: NO_TURN });
    if (pausedTurn && !isCompleted) {
      const kept = [...(pausedTurn.pendingReplies ?? []), ...turn.pendingReplies];
      return members.change(agent, { pausedTurn: { pendingReplies: kept } });
    }
    members.change(agent, { pausedTurn: pausedTurn?.pendingReplies && { pendingReplies: pausedTurn.pendingReplies } });
    if (!isCompleted) return this.onTurnNotCompleted(agent, turn.pendingReplies, hops);
    this.askToContinue(agent);
    this.sendAnswers(agent, turn, hops);
    // A turn about something else may have stopped the agent that the task waited for. A holder that stops gives it back.
    if (turn.pendingReplies.some(({ to }) => 'task' in to) || !members.get(agent).needsResume)
      outcomes.endUnlessWaiting(agent, () => this.lastWords(agent), hops);
  }

  private onTurnNotCompleted(agent: AgentHandle, targets: ReplyTarget[], hops: number): void {
    const { members, messages } = this.deps;
    const { state, launch, pending, name } = agent.record;
    const { outcome, failure } = state.lastTurn ?? {};
    const { unfinishedReplies } = members.get(agent);
    const isLimit = failure?.kind === 'quota' || failure?.retryAt !== undefined;
    const isPromptReturned = agent.outbox.entries.some(({ returnedAs }) => returnedAs === 'prompt');
    const isHandOver = unfinishedReplies !== undefined && launch?.ending !== undefined;
    if (isHandOver || (isPromptReturned && !failure)) {
      if (targets.length > 0) messages.addUnfinished(agent, targets);
      return;
    }
    members.change(agent, { needsResume: true });
    if (isLimit || (outcome === 'interrupted' && pending?.view)) {
      messages.addUnfinished(agent, targets);
      const cause = failure ? `has reached a limit (${failure.message})` : 'was interrupted';
      return messages.tellAskers(agent, targets, `${name} ${cause}, and will answer if it continues.`, hops);
    }
    members.change(agent, { unfinishedReplies: undefined });
    const text = failure
      ? `The turn of ${name} failed: ${failure.message}`
      : outcome === 'unknown'
        ? `The turn of ${name} is over, but Muster could not read how it ended.`
        : `${name} was interrupted before it answered.`;
    messages.tellAskers(agent, [...targets, ...(unfinishedReplies ?? [])], text, hops);
  }

  /** Sends the last words of a completed turn to where its questions came from, and nowhere else. */
  private sendAnswers(agent: AgentHandle, turn: MemberTurn, hops: number): void {
    if (turn.pendingReplies.length === 0) return;
    const { members, messages, publisher } = this.deps;
    const { name } = agent.record;
    const text = this.lastWords(agent);
    for (const target of turn.pendingReplies) {
      const { to, next: replyTo } = target;
      if ('task' in to) continue;
      if (turn.isSilent) {
        // An asker that holds a task would otherwise hold it for ever.
        if (leadsToAnyTask([target])) messages.tellAskers(agent, [target], `${name} has nothing to answer.`, hops);
      } else if ('channel' in to) {
        const asker = members.byId(to.asker);
        if (!wasSentIn(turn, `#${to.channel}`, text)) publisher.answerMention(agent, to, text, { replyTo, hops });
        // The agent has posted its answer itself, and a post wakes only those that it mentions.
        else if (asker && !mentions(text, asker.record.name))
          messages.tellAskers(agent, [target], `${name} has answered in #${to.channel}.`, hops);
      } else messages.reply(agent, target, turn, text, hops);
    }
  }

  private lastWords({ record: { id, state } }: AgentHandle): string {
    const text = this.deps.transcripts.lastWords(id) ?? state.lastTurn?.summary;
    return clipped(text ?? '(It ended its turn without a reply.)', MAX_TEAM_TEXT_CHARS);
  }

  /** A new turn continues the unfinished work, unless a teammate asked for it: then it is about something else. */
  private takeUpUnfinished(agent: AgentHandle): void {
    const { members, messages } = this.deps;
    const { unfinishedReplies, turn } = members.get(agent);
    if (!unfinishedReplies || turn.pendingReplies.length > 0 || turn.hops > 0 || agent.record.launch?.ending) return;
    members.change(agent, { unfinishedReplies: undefined });
    messages.addPending(agent, unfinishedReplies, 0);
  }

  /** Another turn has completed, which shows that the usage limit is over. */
  private askToContinue(agent: AgentHandle): void {
    const { members, messages } = this.deps;
    const { unfinishedReplies: replyTo } = members.get(agent);
    if (!replyTo || agent.record.launch?.ending) return;
    members.change(agent, { unfinishedReplies: undefined });
    if (replyTo.length > 0) messages.note(agent, CONTINUE, { replyTo, hops: 0 }, 'first');
  }
}
