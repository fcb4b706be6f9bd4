import { sameName } from '../../../shared/contract/address';
import type { Archive } from '../../../shared/contract/archives/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { didYouMean } from '../../../shared/util/suggestion';
import type { Agents } from '../../agents/agents';
import type { ArchivedAgent } from '../../agents/archived';
import type { EventBus } from '../../core/events';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { AgentObjects } from '../checkpoints/agent-objects';
import type { Worktrees } from '../worktrees/worktrees';
import type { WorktreeArchiver } from './archiver';

interface Deps {
  agents: Agents;
  events: EventBus;
  leases: Leases;
  operations: Operations;
  worktrees: Worktrees;
  archiver: WorktreeArchiver;
  agentObjects: AgentObjects;
}

/** Removed agents, each with its transcript and any worktree that it was in, until they are restored or deleted. */
export class Archives {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Newest first. */
  list(): Archive[] {
    return this.deps.agents.archived.all().map((archived) => this.describe(archived));
  }

  /** All that match, newest first. Throws if none does. */
  find(idOrName: string): [ArchivedAgent, ...ArchivedAgent[]] {
    const all = this.deps.agents.archived.all();
    const [found, ...others] = all.filter(
      ({ id, record }) => [id, record.id].includes(idOrName) || sameName(record.name, idOrName),
    );
    if (found) return [found, ...others];
    const names = all.map(({ record }) => record.name);
    throw new MusterError('not-found', `There is no archive named ${idOrName}${didYouMean(idOrName, names)}`);
  }

  /** Erases the agent. Its worktree's saved files are deleted with the last archive that has them. */
  async delete(idOrName: string): Promise<Archive> {
    const { agents, events, worktrees, leases, operations, archiver, agentObjects } = this.deps;
    const [archived, ...others] = this.find(idOrName);
    const { id, name, cwd } = archived.record;
    worktrees.requireReadable(archived.record);
    if (others.length > 0)
      throw new MusterError(
        'invalid',
        `There are ${others.length + 1} archives named ${name}; give the id of one, which \`muster archive\` lists.`,
      );
    const summary = this.describe(archived);
    const worktree = worktrees.containing(cwd, { withArchived: true });
    await leases.hold(worktree?.isArchived ? [worktree.path] : [], `the deletion of ${name}`, async () => {
      if (!agents.archived.has(id) || operations.runningFor(id).length > 0)
        throw new MusterError('not-found', `${name} is no longer in an archive.`);
      operations.dismiss(id);
      agents.archived.erase(archived.record);
      events.publish({ type: 'agent-removed', agentId: id, isErased: true });
      await agentObjects.releaseAll(id);
      if (worktree) await archiver.deleteIfUnused(worktree);
    });
    return summary;
  }

  private describe({ id, at, record }: ArchivedAgent): Archive {
    const { state, text } = this.deps.operations.describe(record.id) ?? {};
    const { branch = '' } = this.deps.worktrees.containing(record.cwd, { withArchived: true }) ?? {};
    return {
      id,
      name: record.name,
      workspaceId: record.workspaceId,
      branch,
      at,
      problem: state === 'failed' ? text : undefined,
    };
  }
}
