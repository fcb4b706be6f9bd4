import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentRecord } from '../../agents/record';
import type { Checkouts } from '../../git/checkouts';
import type { Repository } from '../../git/repository';
import { removeWorktree } from '../../git/worktree';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';
import type { AgentObjects } from '../checkpoints/agent-objects';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { SourceRepositories } from '../worktrees/repositories';
import type { Worktree } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';

interface Deps {
  store: Store;
  agents: Agents;
  worktrees: Worktrees;
  checkouts: Checkouts;
  repositories: SourceRepositories;
  agentObjects: AgentObjects;
  archiver: WorktreeArchiver;
}

/** Moves checkpoints and archives out of the user's repositories, where database version 5 kept them in refs/muster/. */
export class OldRefs {
  private readonly deps: Deps;
  /** The keys are the folders in refs/muster/ that are left: an agent's id, or `worktree-` and a worktree's id. */
  private readonly pending: Values<boolean>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.pending = deps.store.table({
      table: 'unmoved_refs',
      schema: z.boolean(),
      subject: 'the entry for the refs of',
    });
  }

  pendingOwners(): string[] {
    return this.pending.entries().map(([owner]) => owner);
  }

  /**
   * The refs are deleted only once the snapshot store has all that they held. They stay pending while their repository
   * cannot be reached, or their record cannot be read.
   */
  async move(owner: string): Promise<void> {
    const { agents, worktrees } = this.deps;
    const worktree = worktrees.all().find(({ id }) => owner === `worktree-${id}`);
    const agent = (agents.get(owner) ?? agents.archived.get(owner))?.record;
    const source = worktree ? await this.copyWorktree(worktree) : agent && (await this.copyAgent(agent));
    if (source) {
      const { stdout: input } = await source.git.run([
        'for-each-ref',
        '--format=delete %(refname)',
        `refs/muster/${owner}/`,
      ]);
      if (input) await source.git.run(['update-ref', '--stdin'], { input });
    }
    const isUnreadable = agents.isUnreadable(owner) || worktrees.isUnreadable(owner.replace(/^worktree-/, ''));
    if (source || !(worktree || agent || isUnreadable)) this.pending.delete(owner);
  }

  private async copyAgent({ id, cwd }: AgentRecord): Promise<Repository | undefined> {
    const { worktrees, repositories, checkouts, agentObjects } = this.deps;
    const worktree = worktrees.containing(cwd, { withArchived: true });
    const source = await (worktree ? repositories.find(worktree) : checkouts.findRepository(cwd));
    return source && (await agentObjects.keepAll(id, source.storeGit)) ? source : undefined;
  }

  private async copyWorktree(worktree: Worktree): Promise<Repository | undefined> {
    const { store, repositories, archiver, worktrees } = this.deps;
    const source = await repositories.find(worktree);
    if (!source) return undefined;
    if (worktree.isScratch) {
      // It held a merged result for a check that the last host did not finish.
      await removeWorktree(store.trash, source.git, worktree.path, worktree.id);
      worktrees.remove(worktree);
    } else if (worktree.isArchived) worktree.update({ last: await archiver.saveMissing(worktree) });
    else await archiver.keepLast(worktree, source.storeGit);
    return source;
  }
}
