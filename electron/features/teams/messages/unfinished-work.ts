import { clipped } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import { escapeLabels } from '../../../agents/labels';
import type { Members } from '../member';
import type { TaskDispatcher } from '../tasks/task-dispatcher';
import type { Delivery } from './delivery';
import type { PendingReplies } from './pending-replies';

const MAX_TASK_CHARS = 20_000;
const CONTINUE = 'Your earlier work was interrupted. Carry on where you were.';

interface UnfinishedWorkDeps {
  members: Members;
  pendingReplies: PendingReplies;
  delivery: Delivery;
  taskDispatcher: TaskDispatcher;
}

/**
 * Work that a usage limit, a change of view or a hand-over has stopped stays with its agent, because starting it again
 * would run its commands twice. Its replies wait for the turn that continues it.
 */
export class UnfinishedWork {
  private readonly deps: UnfinishedWorkDeps;

  constructor(deps: UnfinishedWorkDeps) {
    this.deps = deps;
  }

  /** Keeps the stop of a hand-over from giving the task back, and from telling askers that no answer will come. */
  beforeHandOver(agent: AgentHandle): void {
    const { members, pendingReplies } = this.deps;
    agent.commit(() => {
      const { turn, pausedTurn } = members.get(agent);
      pendingReplies.addUnfinished(agent, [...turn.pendingReplies, ...(pausedTurn?.pendingReplies ?? [])]);
      members.change(agent, { turn: { ...turn, pendingReplies: [] }, pausedTurn: undefined, needsResume: true });
    });
  }

  /** What the session after a hand-over must know of the agent's task, whatever the brief says. */
  handOverTask(agent: AgentHandle): string | undefined {
    const task = this.deps.taskDispatcher.keepForHandOver(agent);
    if (!task) return undefined;
    return [
      `This work is task ${task.id}, which you now hold. It began as:`,
      escapeLabels(clipped(task.text, MAX_TASK_CHARS)).replace(/^/gm, '> '),
      `Do not repeat what is done already. End it by calling finish_task with the id ${task.id}.`,
    ].join('\n\n');
  }

  /** The turn continues the work, unless a teammate asked for it: then it is about something else. */
  onTurnStarted(agent: AgentHandle): void {
    const { members, pendingReplies } = this.deps;
    const { unfinishedReplies, turn } = members.get(agent);
    if (!unfinishedReplies || turn.pendingReplies.length > 0 || turn.hops > 0 || agent.record.launch?.ending) return;
    members.change(agent, { unfinishedReplies: undefined });
    pendingReplies.add(agent, unfinishedReplies, 0);
  }

  /** Another turn has completed, which shows that the usage limit is over. */
  onTurnCompleted(agent: AgentHandle): void {
    const { members, delivery } = this.deps;
    const { unfinishedReplies: replyTo } = members.get(agent);
    if (!replyTo || agent.record.launch?.ending) return;
    members.change(agent, { unfinishedReplies: undefined });
    if (replyTo.length > 0) delivery.note(agent, CONTINUE, { replyTo, hops: 0 }, 'first');
  }
}
