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
import type { WorktreeArchiver } from '../worktrees/archiver';

interface Deps {
  agents: Agents;
  events: EventBus;
  leases: Leases;
  operations: Operations;
  archiver: WorktreeArchiver;
  objects: AgentObjects;
}

/** All that match, newest first. Throws if none does. */
export function findArchives(agents: Agents, idOrName: string): [ArchivedAgent, ...ArchivedAgent[]] {
  const all = agents.archived.all();
  const [found, ...others] = all.filter(
    ({ id, record }) => [id, record.id].includes(idOrName) || sameName(record.name, idOrName),
  );
  if (found) return [found, ...others];
  const names = all.map(({ record }) => record.name);
  throw new MusterError('not-found', `There is no archive named ${idOrName}${didYouMean(idOrName, names)}`);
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

  /** Erases the agent. Its worktree's saved files are deleted with the last archive that has them. */
  async delete(idOrName: string): Promise<Archive> {
    const { agents, events, leases, operations, archiver, objects } = this.deps;
    const [archived, ...others] = findArchives(agents, idOrName);
    const { id, name } = archived.record;
    archiver.requireReadable(archived.record);
    if (others.length > 0)
      throw new MusterError(
        'invalid',
        `There are ${others.length + 1} archives named ${name}; give the id of one, which \`muster archive\` lists.`,
      );
    const summary = this.describe(archived);
    const worktree = archiver.worktreeOf(archived.record);
    await leases.hold(worktree?.isArchived ? [worktree.path] : [], `the deletion of ${name}`, async () => {
      if (!agents.archived.has(id) || operations.runningFor(id).length > 0)
        throw new MusterError('not-found', `${name} is no longer in an archive.`);
      operations.dismiss(id);
      agents.archived.erase(archived.record);
      events.publish({ type: 'agent-removed', agentId: id, isErased: true });
      await objects.releaseAll(id);
      if (worktree) await archiver.deleteIfUnused(worktree);
    });
    return summary;
  }

  private describe({ id, at, record }: ArchivedAgent): Archive {
    const { state, text } = this.deps.operations.describe(record.id) ?? {};
    const { branch = '' } = this.deps.archiver.worktreeOf(record) ?? {};
    return {
      id,
      name: record.name,
      workspaceId: record.workspaceId,
      branch,
      at,
      rescued: this.deps.archiver.rescuedOf(record),
      problem: state === 'failed' ? text : undefined,
    };
  }
}
