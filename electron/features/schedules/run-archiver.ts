import { z } from 'zod';
import type { AgentChange } from '../../agents/agent-events';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import type { Sessions } from '../../core/sessions';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import { isOrphanInSandbox, rootPids, START_TIME_SLACK_MS, startedAt, treeMembers } from '../../platform/processes';
import type { Consent } from '../archives/consent';
import type { Removal } from '../archives/removal';
import type { WorkingCopies } from '../worktrees/working-copy';

/** Only what `copy` and `setup` made may go. Any other ignored file is something that the run made. */
const CONSENT: Consent = { mayInterrupt: false, losses: 'provided', needsTeardown: true };
const ENDS_WITH_QUESTION = /[?？][\s*_"')]*$/;

/** An agent has this for as long as it may still be archived. */
const candidateSchema = z.object({
  /** What `fingerprint` gave before its turn. */
  before: z.string().optional(),
  turnAt: z.number().optional(),
  hasCompleted: z.boolean().optional(),
  /** The id of its removal, once that has been asked for. */
  removalId: z.string().optional(),
});

interface Deps {
  agents: Agents;
  jobs: Jobs;
  operations: Operations;
  removal: Removal;
  workingCopies: WorkingCopies;
  sessions: Sessions;
  lifetime: Lifetime;
  answerOf(agentId: string): string | undefined;
}

/** Whether a command still runs that its turn detached, as with `nohup`. Its CLI does not know of those. */
function hasDetachedCommand({ processes }: AgentHandle, since = 0): boolean {
  const members = processes ? treeMembers(processes) : [];
  const [pids, roots] = [members.map(({ pid }) => pid), rootPids(processes)];
  return members.some(
    (one) =>
      !roots.includes(one.pid) &&
      (!pids.includes(one.parent) || isOrphanInSandbox(one)) &&
      startedAt(one) >= since - START_TIME_SLACK_MS,
  );
}

/** Archives a scheduled run that has completed and changed nothing. In any doubt the run stays on the roster. */
export class RunArchiver {
  private readonly deps: Deps;
  private readonly candidates: Slice<z.infer<typeof candidateSchema>>;
  private readonly checking = new Set<AgentHandle>();

  constructor(deps: Deps) {
    this.deps = deps;
    this.candidates = deps.agents.slice('scheduledRun', candidateSchema, { onArchive: 'drop' });
  }

  /** Call it in the transaction that adds a run's agent. */
  add(agent: AgentHandle): void {
    this.candidates.set(agent, {});
  }

  async beforeTurn(agent: AgentHandle): Promise<void> {
    if (!this.candidates.get(agent) || this.candidates.get(agent)?.before) return;
    const turnAt = Date.now();
    const before = await this.fingerprint(agent).catch(() => undefined);
    this.candidates.set(agent, before && this.candidates.get(agent) ? { before, turnAt } : undefined);
  }

  /** Only a run's one turn counts. After a failure, an interruption or a second turn, the agent is the user's. */
  onChange(agent: AgentHandle, { type }: AgentChange): void {
    const candidate = this.candidates.get(agent);
    if (!candidate || type !== 'turn-ended') return;
    const { outcome, isUnfinished, added, removed } = agent.record.state.lastTurn ?? {};
    // An edit may have been outside the worktree.
    const isClean = outcome === 'completed' && !isUnfinished && !added && !removed && !candidate.hasCompleted;
    this.candidates.set(agent, isClean ? { ...candidate, hasCompleted: true } : undefined);
  }

  /** Call it after each change of the agent, and of what clients show. */
  process(agent: AgentHandle): void {
    const { operations, lifetime } = this.deps;
    const { hasCompleted, removalId } = this.candidates.get(agent) ?? {};
    if (!hasCompleted || agent.isRecovering || !lifetime.isRecovered) return;
    if (this.isWanted(agent)) {
      this.candidates.set(agent, undefined);
      // A teardown takes time, in which the user may write to the agent.
      const removal = operations.runningFor(agent.record.id).find(({ id }) => id === removalId);
      if (removal && removal.plan === undefined) operations.cancel(agent.record.id, removal.id);
    } else if (!removalId && !this.checking.has(agent) && !this.isShown(agent)) {
      this.checking.add(agent);
      void lifetime.inBackground(this.archiveIfUnchanged(agent).finally(() => this.checking.delete(agent)));
    }
  }

  private async archiveIfUnchanged(agent: AgentHandle): Promise<void> {
    const { removal, answerOf } = this.deps;
    const { id } = agent.record;
    await agent.turnSaved();
    const [after, isWorking] = await Promise.all([this.fingerprint(agent), agent.hasBackgroundWork()]).catch(() => []);
    const candidate = this.candidates.get(agent);
    if (!candidate || agent.isDisposed || this.isShown(agent)) return;
    const isDone =
      after !== undefined && after === candidate.before && !isWorking && !hasDetachedCommand(agent, candidate.turnAt);
    if (!isDone || this.isWanted(agent) || ENDS_WITH_QUESTION.test(answerOf(id) ?? ''))
      return this.candidates.set(agent, undefined);
    const removalId = `archive-run-${id}`;
    this.candidates.set(agent, { ...candidate, removalId });
    await removal.remove(id, CONSENT, removalId);
  }

  /** Someone has more for it to do, or it has something for the user. */
  private isWanted(agent: AgentHandle): boolean {
    const { agents, jobs, workingCopies } = this.deps;
    const { record, outbox, requests } = agent;
    const hasMore = agent.isBusy || agent.hasDraft || outbox.entries.length + requests.length > 0;
    if (hasMore || record.problem || record.pending || record.view !== 'chat') return true;
    return (
      agents.all().some((other) => other.record.parentId === record.id) ||
      workingCopies.of(agent).occupants().length > 1 ||
      jobs.latestOf(record.id).some(({ kind }) => kind === 'run' || kind === 'check')
    );
  }

  private isShown({ record }: AgentHandle): boolean {
    return this.deps.sessions.shownAgentIds().includes(record.id);
  }

  /** Its files and its commit. HEAD's log also shows a commit or a stash that the run has moved away from again. */
  private async fingerprint(agent: AgentHandle): Promise<string> {
    const checkout = await this.deps.workingCopies.of(agent).checkout();
    const [{ snapshot, head }, moves] = await Promise.all([
      checkout.state(),
      checkout.git.text(['rev-list', '--walk-reflogs', '--count', 'HEAD']),
    ]);
    return [snapshot.tree, head, moves].join(' ');
  }
}
