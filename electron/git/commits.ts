// Makes the commits that land. No ref moves, and the caller has run the hooks.
import { MusterError } from '../../shared/contract/errors';
import { listed } from '../../shared/util/text';
import type { Environment } from '../platform/spawn';
import { mergeTrees, parentFlags } from './merge';
import { emptyTree, resolve, treeOf } from './refs';
import type { Git } from './run';

async function isOn(git: Git, setting: string): Promise<boolean> {
  return (await git.text(['config', '--type=bool', setting], { expect: [1] })) === 'true';
}

/** With `merge.verifySignatures`, git merges only a commit that has a valid signature. */
export async function requireSignedIfAsked(git: Git, commit: string, whose: string): Promise<void> {
  if ((await isOn(git, 'merge.verifySignatures')) && !(await git.succeeds(['verify-commit', commit])))
    throw new MusterError(
      'git',
      `merge.verifySignatures is on, and the last commit of ${whose} has no valid signature. Nothing was changed.`,
    );
}

/** Whether the user's config asks for signatures, and a commit of `range` has none. A sandbox has no key to sign with. */
export async function needsSigning(git: Git, range: string[]): Promise<boolean> {
  if (!(await isOn(git, 'commit.gpgSign'))) return false;
  return (await git.fields(['rev-list', '--header', ...range])).some((header) => !/^gpgsig/m.test(header));
}

/** Commits in the user's name, and signs the commit if their config says so. */
export async function commit(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  env?: Environment,
): Promise<string> {
  const isSigned = await isOn(git, 'commit.gpgSign');
  const args = ['commit-tree', ...(isSigned ? ['-S'] : []), ...parentFlags(parents), tree];
  return git.text(args, { input: `${message.trim()}\n`, env });
}

export const conflictError = (name: string, base: string, files: string[]): MusterError =>
  new MusterError('conflict', `${name} conflicts with ${base} in ${listed(files)}. Nothing was changed.`);

/** Replays the commits of `range` on `onto`, up to the first that conflicts. The last commit has the tree `tree`. */
export async function replay(
  git: Git,
  wanted: { range: string[]; onto: string; tree: string; message: string },
): Promise<string> {
  const format = ['--format=%H%n%T%n%an%n%ae%n%aI%n%B', '-z', '--no-show-signature', '--encoding=UTF-8'];
  const picked = await git.fields(['log', ...format, '--reverse', '--topo-order', '--no-merges', ...wanted.range]);
  let { onto } = wanted;
  for (const entry of picked) {
    const [id, tree = '', GIT_AUTHOR_NAME = '', GIT_AUTHOR_EMAIL = '', GIT_AUTHOR_DATE = '', ...message] =
      entry.split('\n');
    const [before, present] = await Promise.all([resolve(git, `${id}~1^{tree}`), treeOf(git, onto)]);
    const merged = await mergeTrees(git, before ?? (await emptyTree(git)), present, tree);
    // The work as a whole has no conflict, so a later commit resolved this one.
    if (merged.conflicts.length > 0) break;
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    if (merged.tree !== present) onto = await commit(git, merged.tree, [onto], message.join('\n'), author);
  }
  // What is left: the changes of merge commits, and those from the first resolved conflict on.
  return (await treeOf(git, onto)) === wanted.tree ? onto : commit(git, wanted.tree, [onto], wanted.message);
}
