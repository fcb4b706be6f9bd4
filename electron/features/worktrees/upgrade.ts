// Moves checkpoints and archives out of the user's repositories, where database version 5 kept them under refs/muster/.
import type { AgentRecord } from '../../agents/record';
import type { Repository } from '../../git/repository';
import { removeWorktree } from '../../git/worktree';
import { checkpointsOwner } from '../checkpoints/checkpoint';
import { NO_NOTES, reviewObjects, reviewOwner } from '../review/review-notes';
import type { Work } from './work';
import { savedObjects, type Worktree } from './worktrees';

async function moveAgent(work: Work, { id, cwd }: AgentRecord): Promise<Repository | undefined> {
  const { worktrees, sources, checkouts, checkpoints, store } = work;
  const worktree = worktrees.holding(cwd);
  const source = await (worktree ? sources.find(worktree) : checkouts.findRepository(cwd));
  if (!source) return undefined;
  await checkouts.store.keep(checkpointsOwner(id), source.storeGit, () => checkpoints.objectsOf(id));
  await checkouts.store.keep(reviewOwner(id), source.storeGit, () =>
    reviewObjects(store.agentData(id, 'review') ?? NO_NOTES),
  );
  return source;
}

async function moveWorktree(work: Work, worktree: Worktree & { isScratch?: boolean }): Promise<Repository | undefined> {
  const { sources, checkouts, archives, worktrees } = work;
  const source = await sources.find(worktree);
  if (!source) return undefined;
  if (worktree.isScratch) {
    // It held a merged result for a check that the last host did not finish.
    await removeWorktree(source.git, worktree.path, worktree.id);
    worktrees.remove(worktree);
  } else if (worktree.isArchived) worktrees.change(worktree, { last: await archives.saveLost(worktree) });
  else await checkouts.store.keep(`worktrees/${worktree.id}`, source.storeGit, () => savedObjects(worktree.last));
  return source;
}

/** A ref goes only once the store has all that it held. One whose repository cannot be reached waits for the next call. */
export async function moveOldRefs(work: Work): Promise<void> {
  const { store, roster, worktrees } = work;
  const moveOne = async (owner: string): Promise<void> => {
    const worktree = worktrees.all().find(({ id }) => owner === `worktree-${id}`);
    const agent = roster.get(owner)?.record ?? store.archivedAgents<AgentRecord>(owner)[0]?.record;
    const source = worktree ? await moveWorktree(work, worktree) : agent && (await moveAgent(work, agent));
    if (source) {
      const { stdout: input } = await source.git.run([
        'for-each-ref',
        '--format=delete %(refname)',
        `refs/muster/${owner}/`,
      ]);
      if (input) await source.git.run(['update-ref', '--stdin'], { input });
    }
    if (source || !(worktree ?? agent)) store.removeValue('unmoved_refs', owner);
  };
  for (const owner of Object.keys(store.values('unmoved_refs'))) await work.inBackground(moveOne(owner));
}
