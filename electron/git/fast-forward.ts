import { errorData, MusterError } from '../../shared/contract/errors';
import { listed } from '../../shared/util/text';
import { type Branch, fetch, headBranch } from './refs';
import type { Git } from './run';
import { overwrittenPaths, statusLines } from './unsaved';

/** Throws if moving the branch to this commit or tree would overwrite uncommitted work in its checkout. */
export async function requireNoOverwrite(git: Git, { name, local, checkout }: Branch, to: string): Promise<void> {
  if (!checkout || !local) return;
  const there = git.at(checkout);
  const clashing = await overwrittenPaths(there, await statusLines(there), local, to);
  if (clashing.length > 0)
    throw new MusterError(
      'dirty',
      `${name} is checked out in ${checkout} with uncommitted changes to ${listed(clashing)}; commit or stash them first. Nothing was changed.`,
    );
}

/** Moves a branch forward, with its checkout if it has one. Git refuses rather than overwrite anything there. */
export async function fastForward(git: Git, branch: Branch, commit: string): Promise<void> {
  const { name, checkout } = branch;
  try {
    // A fetch also refuses a branch that is being rebased or bisected.
    if (!checkout || (await headBranch(git.at(checkout))) !== name)
      return await fetch(git, '.', `${commit}:refs/heads/${name}`);
    const flags = [
      '--ff-only',
      '--quiet',
      '--no-autostash',
      '--no-overwrite-ignore',
      '--no-squash',
      '--no-verify-signatures',
    ];
    await git.at(checkout).run(['-c', 'submodule.recurse=false', 'merge', ...flags, commit]);
  } catch (error) {
    await requireNoOverwrite(git, branch, commit);
    if (/refusing to fetch into/i.test(errorData(error).message))
      throw new MusterError('in-use', `${name} is being rebased or bisected; finish that first. Nothing was changed.`);
    throw new MusterError('git', `${name} could not be moved, and nothing was changed: ${errorData(error).message}`);
  }
}
