import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import type { OperationContext, Operations, StartOperation } from '../../jobs/operations';
import type { Database } from '../../store/database';
import type { GitStatusTracker } from '../git-status/tracker';
import { isGone } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';
import type { WorktreeArchiver } from './archiver';
import type { Archives } from './archives';
import type { WorktreeRebuilder } from './rebuilder';

const RESTORED = 'Restored from its archive.';

interface Deps {
  db: Database;
  agents: Agents;
  launcher: Launcher;
  operations: Operations;
  worktrees: Worktrees;
  gitStatus: GitStatusTracker;
  archives: Archives;
  archiver: WorktreeArchiver;
  rebuilder: WorktreeRebuilder;
}

/** The operation that brings an archived agent back, with its worktree. Its result is the agent's id. */
export class Restore {
  private readonly deps: Deps;
  private readonly startOperation: StartOperation<object, string>;

  constructor(deps: Deps) {
    this.deps = deps;
    this.startOperation = deps.operations.define<object, object, string>('restore', {
      schemas: { params: z.object({}), plan: z.object({}), result: z.string() },
      label: 'Restoring',
      isQuiet: true,
      run: (context) => this.run(context),
      describe: () => RESTORED,
    });
  }

  async start(idOrName: string, operationId?: string): Promise<AgentHandle> {
    const { agents, launcher, worktrees, archives } = this.deps;
    const id = await this.startOperation(operationId, idOrName, () => {
      const [{ record }] = archives.find(idOrName);
      worktrees.requireReadable(record);
      const worktree = worktrees.containing(record.cwd, { withArchived: true });
      // This throws if its provider has been removed from the preferences.
      launcher.findProvider(record.provider);
      return {
        agentId: record.id,
        keys: worktree ? [worktree.path] : [],
        purpose: `${record.name} to be restored`,
        params: {},
      };
    });
    return agents.find(id);
  }

  private async run({ agentId: id, commit }: OperationContext<object, object>): Promise<string> {
    const { db, agents, launcher, worktrees, gitStatus, archiver, rebuilder } = this.deps;
    const { cwd = '', name = '' } = agents.archived.get(id)?.record ?? {};
    const worktree = worktrees.containing(cwd, { withArchived: true });
    commit({});
    const notes = worktree?.isArchived && isGone(worktree) ? await rebuilder.rebuild(worktree, name) : [];
    // The rebuild may have moved the record to another workspace.
    const { record } = agents.archived.get(id) ?? {};
    // The last host had already put it back on the roster.
    if (!record) return id;
    const agent = db.transaction(() => {
      if (worktree?.isArchived)
        worktrees.update(worktree, { isArchived: undefined, isRebuilding: undefined, isDeleting: undefined });
      return launcher.restore(record);
    });
    for (const note of [RESTORED, ...notes]) agent.note(note);
    await gitStatus.refresh([agent]);
    const status = gitStatus.cached(agent);
    if (worktree && status) await archiver.release(worktree, status.checkout.storeGit);
    return id;
  }
}
