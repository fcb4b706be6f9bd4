import type { Checkout } from './checkout';
import { MERGE_SETTINGS } from './merge';

/** Leaves a merge unfinished in a worktree, with its conflicts in the files. */
export async function beginMerge(checkout: Checkout, theirs: string, message: string): Promise<void> {
  const flags = [
    '--no-ff',
    '--no-commit',
    '--no-squash',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-rerere-autoupdate',
  ];
  const args = [
    '-c',
    'submodule.recurse=false',
    ...MERGE_SETTINGS,
    'merge',
    '--quiet',
    ...flags,
    '--no-verify-signatures',
  ];
  await checkout
    .write(() => checkout.git.run([...args, '-m', message, theirs]))
    .catch(async (error: unknown) => {
      // A conflict fails the command too, and then the merge is open.
      if (!(await checkout.mergeHeads()).includes(theirs)) throw error;
    });
}
