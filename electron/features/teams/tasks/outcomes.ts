import { MAX_TEAM_TEXT_CHARS, TASK_STATE_LABELS } from '../../../../shared/contract/teams/constants';
import type { Task } from '../../../../shared/contract/teams/schemas';
import { clipped, excerpt } from '../../../../shared/util/text';
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { OutboxEntry, ReplyTarget } from '../../../agents/outbox-entry';
import type { RunAfterCommit } from '../after-commit';
import type { TeamMember } from '../member';
import type { Members } from '../members';
import type { Messages } from '../messages/messages';
import { leadsToTask } from '../messages/reply-targets';
import type { MeshLink } from '../remote-teams';
import { isQueuedFor, messageIdOf } from './task-message';
import type { StoredTask, TaskStore } from './task-store';

/** A task that this many holders have failed to finish is probably the cause. */
const MAX_ATTEMPTS = 3;
const RESULT_PREFIXES: Partial<Record<Task['state'], string>> = {
  failed: 'It failed: ',
  ended: 'It ended with no result: the agent did not call finish_task, so the work may not be done. Its last words: ',
};

interface TaskResult {
  state: Task['state'];
  text: string;
  /** The agent whose result it is, or the name of one on another host. Without it, the result is from Muster. */
  by?: AgentHandle | string;
  hops?: number;
}

interface TaskOutcomesDeps {
  tasks: TaskStore;
  members: Members;
  messages: Messages;
  meshLink: MeshLink;
  runAfterCommit: RunAfterCommit;
}

/** The replies that the agent will send, now or once a message, a pause or a request lets it. */
function expectedReplies({ outbox }: AgentHandle, member: TeamMember): ReplyTarget[] {
  const { turn, pausedTurn, unfinishedReplies = [], requests, approvedCalls = [], needsResume } = member;
  return [
    ...turn.pendingReplies,
    ...(pausedTurn?.pendingReplies ?? []),
    ...unfinishedReplies,
    ...[...requests, ...approvedCalls].flatMap(({ replyTo, action }) => (action.type === 'guard' ? [] : replyTo)),
    ...outbox.entries.flatMap(({ routing, isSent }) => (isSent || needsResume ? [] : (routing?.replyTo ?? []))),
  ];
}

/** Ends tasks, or takes them from their holders and puts them back in the queue. */
export class TaskOutcomes {
  private readonly deps: TaskOutcomesDeps;

  constructor(deps: TaskOutcomesDeps) {
    this.deps = deps;
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    const { tasks, members } = this.deps;
    if (change.type === 'receipt') {
      const { entry, receipt } = change;
      const task = tasks.heldBy(agent);
      if (receipt.state === 'queued') return this.dropIfNotHeld(agent, entry, task);
      if (!task || entry.id !== messageIdOf(task) || receipt.state === 'sent' || receipt.state === 'delivered') return;
      members.change(agent, { needsResume: true });
      this.release(agent);
    } else if (change.type === 'stopped' || change.type === 'turn-ended') {
      const { needsResume, unfinishedReplies } = members.get(agent);
      if (needsResume && !unfinishedReplies) this.release(agent);
    }
  }

  /** For an agent that is between turns. Ends the task that it holds, unless it still waits for somebody. */
  endUnlessWaiting(agent: AgentHandle, lastWords: () => string, hops: number): void {
    const task = this.deps.tasks.heldBy(agent);
    if (!task || this.willContinue(task)) return;
    const text = lastWords();
    this.end(task, { state: 'ended', text, by: agent, hops });
    agent.report({ type: 'unfinished', summary: excerpt(`Task ${task.id} ${TASK_STATE_LABELS.ended}: ${text}`) });
  }

  end(task: StoredTask, { state, text, by, hops: given }: TaskResult): void {
    const { tasks, members, messages } = this.deps;
    const [holder, asker] = [members.byId(task.holderId), members.byId(task.asker?.id)];
    const hops = given ?? (typeof by === 'object' ? messages.nextHops(by) : 1);
    tasks.transaction(() => {
      this.tellMesh(task, state, text, hops);
      tasks.change(task, { state, result: text });
      if (holder) this.withdraw(task, holder);
      holder?.processPending();
      if (!asker || !task.asker) return;
      const routing = { replyTo: task.asker.pendingReplies, hops, answerOf: task.holderId ?? task.holder ?? '' };
      if (!by) return messages.note(asker, `Task ${task.id} is ${state}: ${text}`, routing);
      const via = { kind: 'result', task: task.id } as const;
      const message = { text: (RESULT_PREFIXES[state] ?? '') + text, via, routing };
      if (typeof by === 'string') messages.answerFromRemote(asker, { ...message, from: by });
      else messages.answer(by, asker, message);
    });
  }

  /** Also interrupts a holder that is working on it. One that has begun it and waits is told with its next turn. */
  cancel(task: StoredTask): void {
    const { tasks, members, messages, runAfterCommit } = this.deps;
    const holder = members.byId(task.holderId);
    const isWorkingOnIt = holder && leadsToTask(messages.pendingReplies(holder), task);
    const note = `Task ${task.id} was cancelled. Stop working on it.`;
    tasks.transaction(() => {
      if (holder && !isWorkingOnIt && !isQueuedFor(holder, task)) holder.brief(note);
      this.end(task, { state: 'cancelled', text: 'It was cancelled.' });
      if (!isWorkingOnIt) return;
      messages.note(holder, note, { replyTo: [], hops: 0 }, 'first');
      runAfterCommit(() => holder.endTurn());
    });
  }

  cancelAddedBy({ record }: AgentHandle): void {
    for (const task of this.deps.tasks.eachLive()) if (task.asker?.id === record.id) this.cancel(task);
  }

  failHeldBy(holder: AgentHandle, text: string): void {
    const task = this.deps.tasks.heldBy(holder);
    if (task) this.end(task, { state: 'failed', text });
  }

  /** Puts the task that the agent holds back in its queue, here or on the host that added it. */
  release(holder: AgentHandle): void {
    const task = this.deps.tasks.heldBy(holder);
    if (!task) return;
    if (task.remote) this.returnToOwner(task, 'returned');
    else this.reopen(task);
    this.withdraw(task, holder);
  }

  reopen(task: StoredTask): void {
    if (task.attempts >= MAX_ATTEMPTS)
      return this.end(task, { state: 'failed', text: `${MAX_ATTEMPTS} attempts ended without a result.` });
    this.deps.tasks.reopen(task);
  }

  returnToOwner(task: StoredTask, how: 'returned' | 'declined'): void {
    const { tasks, meshLink } = this.deps;
    if (task.remote) meshLink.current?.tasks.finish(task, task.remote, how, '', 1);
    tasks.change(task, { state: 'cancelled', result: `It went back to ${task.remote?.owner}.` });
  }

  private tellMesh(task: StoredTask, state: Task['state'], text: string, hops: number): void {
    const mesh = this.deps.meshLink.current;
    const end = state === 'done' || state === 'ended' ? state : 'failed';
    if (task.offer) mesh?.tasks.cancel(task, task.offer);
    if (task.remote) mesh?.tasks.finish(task, task.remote, end, clipped(text, MAX_TEAM_TEXT_CHARS), hops);
  }

  /** Whether an answer, a request or another task will bring the holder back to this task. */
  private willContinue(task: Task): boolean {
    const { tasks, members, meshLink } = this.deps;
    const expected = [
      ...members.all().flatMap((agent) => expectedReplies(agent, members.get(agent))),
      ...(meshLink.current?.messages.pendingReplies() ?? []),
      ...tasks.live().flatMap(({ asker }) => asker?.pendingReplies ?? []),
    ];
    return leadsToTask(expected, task);
  }

  /** A provider can give a task's message back after the task was cancelled. */
  private dropIfNotHeld(agent: AgentHandle, { id, routing }: OutboxEntry, held: Task | undefined): void {
    const isForOtherTask = routing?.replyTo.some(({ to }) => 'task' in to && to.task !== held?.id);
    if (isForOtherTask && !routing?.answerOf) agent.outbox.drop(id);
  }

  /** Removes whatever would make the former holder start or continue the task. */
  private withdraw(task: Task, holder: AgentHandle): void {
    const { members, messages } = this.deps;
    for (const { id, isSent, routing } of holder.outbox.entries)
      if (!isSent && !routing?.answerOf && leadsToTask(routing?.replyTo ?? [], task)) holder.outbox.drop(id);
    const { unfinishedReplies, pausedTurn } = members.get(holder);
    members.change(holder, { unfinishedReplies: unfinishedReplies?.filter((target) => !leadsToTask([target], task)) });
    if (leadsToTask(pausedTurn?.pendingReplies ?? [], task)) messages.abandon(holder, 'no longer has its task');
  }
}
