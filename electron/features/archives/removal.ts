import { z } from 'zod';
import { type Agent, agentSchema } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Jobs } from '../../jobs/jobs';
import { unlessAborted } from '../../jobs/leases';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import { watcherOf } from '../../jobs/watcher';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { WorkingCopies } from '../worktrees/working-copy';
import { type Consent, consentSchema } from './consent';
import { reasonsToConfirm, refuseFor, requireRemovable } from './removal-guard';
import type { Teardown } from './teardown';

/** `removed` is stored in the transaction that takes the agent off the roster. */
const planSchema = z.object({ removed: agentSchema.optional() });
type Context = OperationContext<Consent, z.infer<typeof planSchema>>;

interface Deps {
  agents: Agents;
  jobs: Jobs;
  operations: Operations;
  workingCopies: WorkingCopies;
  archiver: WorktreeArchiver;
  checkpoints: Checkpoints;
  teardown: Teardown;
}

/** The operation that archives an agent, and its worktree if it is the last one there. All is saved before anything goes. */
export class Removal {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<Consent, Agent>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define('remove', {
      schemas: { params: consentSchema, plan: planSchema, result: agentSchema },
      label: 'Removing',
      isQuiet: true,
      affects: 'checkout',
      afterCancel: 'Its files are unchanged. The agent may have been stopped, and its teardown may have started.',
      run: (context) => this.run(context),
      describe: ({ name }) => `Removed ${name}.`,
    });
  }

  remove(nameOrId: string, consent: Consent, operationId?: string): Promise<Agent> {
    const { agents, operations, workingCopies } = this.deps;
    const named = agents.named(nameOrId);
    if (named?.record.kind === 'mirror') return agents.remove(named);
    return this.startOperation(operationId, nameOrId, async () => {
      const agent = agents.find(nameOrId);
      const { id, name } = agent.record;
      const other = operations.runningFor(id).find(({ kind }) => kind !== 'remove');
      if (other)
        throw new MusterError(
          'in-use',
          `${name} cannot be removed during ${other.purpose}; wait for that, or cancel it.`,
        );
      // After a merge no caller waits for the answer, so a refusal must come later, as the operation's outcome.
      if (!consent.merged) await this.check(agent, consent);
      // Its setup holds the lease.
      if (agent.status === 'starting' && !consent.merged) await agent.stop();
      const { worktree } = workingCopies.of(agent);
      return { agentId: id, keys: worktree ? [worktree.path] : [], purpose: `the removal of ${name}`, params: consent };
    });
  }

  /** Removes none of them if any would be refused. */
  async removeAll(agents: AgentHandle[], consentFor: (agent: AgentHandle) => Consent): Promise<Agent[]> {
    const reasons: string[] = [];
    for (const agent of agents) reasons.push(...(await reasonsToConfirm(() => this.check(agent, consentFor(agent)))));
    refuseFor(reasons);
    const removed: Agent[] = [];
    for (const agent of agents) removed.push(await this.remove(agent.record.id, consentFor(agent)));
    return removed;
  }

  /** Keeps an agent from launching during its removal. A removal that goes ahead stops it, which aborts `signal`. */
  async waitForOutcome({ record }: AgentHandle, signal: AbortSignal): Promise<void> {
    const { operations } = this.deps;
    const removal = operations.runningFor(record.id).find(({ kind }) => kind === 'remove');
    if (!removal) return;
    await unlessAborted(operations.ended(removal.id), signal).catch(() => {
      throw new MusterError('cancelled', `${record.name} is being removed.`);
    });
  }

  private async check(agent: AgentHandle, consent: Consent): Promise<void> {
    const { jobs, archiver, workingCopies } = this.deps;
    await requireRemovable(jobs, archiver, workingCopies.of(agent), consent);
  }

  private async run(context: Context): Promise<Agent> {
    const { agents, jobs, archiver, checkpoints } = this.deps;
    const { agentId, params } = context;
    const removed = context.plan?.removed ?? (await this.takeOffRoster(context));
    jobs.deleteEnded(agentId);
    if (params.erase || !agents.archived.has(agentId)) await checkpoints.objects.releaseAll(agentId);
    const worktree = archiver.worktreeOf(removed);
    if (worktree?.isDeleting) await archiver.deleteFolder(worktree);
    return removed;
  }

  private async takeOffRoster(context: Context): Promise<Agent> {
    const { agents, jobs, checkpoints, workingCopies, archiver, teardown } = this.deps;
    const { agentId: id, params: consent } = context;
    const copy = workingCopies.find(id);
    const { agent } = copy;
    await this.check(agent, consent);
    await agent.stop();
    await jobs.stopAll(({ agentId }) => agentId === id);
    await checkpoints.waitUntilStored(agent);
    const candidate = archiver.worktreeToArchive(copy);
    const last = candidate && (await teardown.saveAndTearDown(copy, candidate, consent, watcherOf(context)));
    context.commit({});

    // If another agent has started in the worktree meanwhile, the worktree stays.
    const worktree = candidate && archiver.worktreeToArchive(copy);
    const hasTranscript = agent.record.kind === 'agent' && !consent.erase;
    const isOwner = copy.worktree?.id === id && !consent.erase;
    // A worktree is restored through the archive of an agent that worked in it.
    const standsForWorktree = worktree
      ? last !== undefined && (isOwner || !archiver.hasArchivedAgent(worktree))
      : isOwner;
    const archive = hasTranscript || standsForWorktree ? { id, at: Date.now() } : undefined;
    return agents.remove(agent, {
      archive,
      erase: consent.erase || !archive,
      alongside: (removed) => {
        worktree?.update({ isArchived: true, isDeleting: true, last });
        context.commit({ removed });
      },
    });
  }
}
