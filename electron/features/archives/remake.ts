import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import type { Jobs } from '../../jobs/jobs';
import { reportFileChange } from '../worktrees/messages';
import type { FileOperation } from '../worktrees/operation';
import type { WorktreeRebuilder } from '../worktrees/rebuilder';
import { isGone } from '../worktrees/worktree';

/** Recreates a worktree which was deleted outside Muster. Its result is the agent's id. */
export const remakeOperation = (
  jobs: Jobs,
  rebuilder: WorktreeRebuilder,
): FileOperation<object, object, object, string> => ({
  kind: 'remake',
  schemas: { params: z.object({}), plan: z.object({}), result: z.string() },
  label: 'Making its worktree again',
  isQuiet: true,
  affects: 'checkout',
  describe: () => 'Its worktree was made again.',

  async prepare(copy) {
    const worktree = copy.requireWorktree();
    if (!isGone(worktree)) throw new MusterError('nothing-to-do', `The worktree of ${copy.name} already exists.`);
    return { keys: [worktree.path], purpose: `the worktree of ${copy.name} to be made again`, params: {} };
  },

  plan: async () => ({}),

  async apply(copy, _plan, { agentId: id }) {
    const worktree = copy.requireWorktree();
    if (!isGone(worktree)) return id;
    const occupants = copy.occupants();
    // Their processes are still in the folder that was deleted.
    await Promise.all(occupants.map((each) => each.stop()));
    await jobs.stopAll(({ agentId }) => occupants.some(({ record }) => record.id === agentId));
    const notes = await rebuilder.rebuild(worktree, copy.name);
    worktree.update({ isRebuilding: undefined });
    for (const each of occupants) each.clearProblem();
    reportFileChange(
      copy.agent,
      ['The worktree was made again, with the files as they were last saved.', ...notes].join(' '),
    );
    return id;
  },
});
