import { z } from 'zod';
import { rescuedText } from '../../../shared/format/disk-wording';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Operations } from '../../jobs/operations';
import type { Database } from '../../store/database';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { WorktreeRebuilder } from '../worktrees/rebuilder';
import { isGone } from '../worktrees/worktree';
import { findArchives } from './archives';

const RESTORED = 'Restored from its archive.';

interface Deps {
  db: Database;
  agents: Agents;
  launcher: Launcher;
  operations: Operations;
  archiver: WorktreeArchiver;
  rebuilder: WorktreeRebuilder;
}

/** Defines the operation that brings an archived agent back, with its worktree. Its result is the agent's id. */
export function defineRestore(deps: Deps): (idOrName: string, operationId?: string) => Promise<string> {
  const { db, agents, launcher, operations, archiver, rebuilder } = deps;
  // Its archive was what named these files, and a terminal shows no transcript.
  const keptNotes = (id: string): string[] => {
    const record = agents.named(id)?.record;
    const worktree = record && archiver.worktreeOf(record);
    const rescued = worktree && archiver.rescuedFrom(worktree);
    return rescued ? [`Not put back: the ${rescuedText(rescued)}`] : [];
  };
  const start = operations.define<object, object, string>('restore', {
    schemas: { params: z.object({}), plan: z.object({}), result: z.string() },
    label: 'Restoring',
    isQuiet: true,
    hasWarning: (id) => keptNotes(id).length > 0,
    affects: 'checkout',
    describe: (id) => [RESTORED, ...keptNotes(id)].join(' '),

    async run({ agentId: id, commit }) {
      const { cwd = '', name = '' } = agents.archived.get(id)?.record ?? {};
      const worktree = archiver.worktreeOf({ cwd });
      commit({});
      const notes = worktree?.isArchived && isGone(worktree) ? await rebuilder.rebuild(worktree, name) : [];
      // The rebuild may have moved the record to another workspace.
      const { record } = agents.archived.get(id) ?? {};
      // The last host had already put it back on the roster.
      if (!record) return id;
      const agent = db.transaction(() => {
        if (worktree?.isArchived)
          worktree.update({ isArchived: undefined, isRebuilding: undefined, isDeleting: undefined });
        return launcher.restore(record);
      });
      for (const note of [RESTORED, ...notes]) agent.note(note);
      if (worktree) await archiver.release(worktree);
      return id;
    },
  });

  return (idOrName, operationId) =>
    start(operationId, idOrName, () => {
      const [{ record }] = findArchives(agents, idOrName);
      archiver.requireReadable(record);
      const worktree = archiver.worktreeOf(record);
      // This throws if its provider has been removed from the preferences.
      launcher.findProvider(record.provider);
      const keys = worktree ? [worktree.path] : [];
      return { agentId: record.id, keys, purpose: `${record.name} to be restored`, params: {} };
    });
}
