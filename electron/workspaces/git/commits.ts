// Makes the commits that land. No ref moves, and the caller has run the hooks.
import { MusterError } from '../../../shared/errors';
import { listed } from '../../../shared/text';
import type { Strategy } from '../../../shared/work';
import type { Environment } from '../../platform/spawn';
import { mergeCommits, mergeTrees, parentFlags } from './merge';
import { emptyTree, isAncestor, resolve, treeOf } from './refs';
import type { Git } from './run';

async function isOn(git: Git, setting: string): Promise<boolean> {
  return (await git.text(['config', '--type=bool', setting], { expect: [1] })) === 'true';
}

/** With `merge.verifySignatures`, git merges only a commit that has a valid signature. */
export async function requireSignedIfAsked(git: Git, commit: string, whose: string): Promise<void> {
  if ((await isOn(git, 'merge.verifySignatures')) && !(await git.holds(['verify-commit', commit])))
    throw new MusterError(
      'git',
      `merge.verifySignatures is on, and the last commit of ${whose} has no valid signature. Nothing was changed.`,
    );
}

/** In the user's name, and signed if their commits are. */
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

export interface Joining {
  base: string;
  baseTip: string;
  name: string;
  tip: string;
  message: string;
  /** With it, a merge makes a commit even where the base could move forward without one. */
  mergeMessage?: string;
}

export const conflictError = (name: string, base: string, files: string[]): MusterError =>
  new MusterError('conflict', `${name} conflicts with ${base} in ${listed(files)}. Nothing was changed.`);

/** Makes the branch's commits again on the base, up to the first that does not apply there. */
async function replay(git: Git, { baseTip, tip }: Joining): Promise<string> {
  const format = ['--format=%H%n%T%n%an%n%ae%n%aI%n%B', '-z', '--no-show-signature', '--encoding=UTF-8'];
  const picked = await git.fields(['log', ...format, '--reverse', '--topo-order', '--no-merges', `${baseTip}..${tip}`]);
  let onto = baseTip;
  for (const entry of picked) {
    const [id, tree = '', GIT_AUTHOR_NAME = '', GIT_AUTHOR_EMAIL = '', GIT_AUTHOR_DATE = '', ...message] =
      entry.split('\n');
    const [before, present] = await Promise.all([resolve(git, `${id}~1^{tree}`), treeOf(git, onto)]);
    const merged = await mergeTrees(git, before ?? (await emptyTree(git)), present, tree);
    // The work as a whole has no conflict, so this one has been resolved since.
    if (merged.conflicts.length > 0) break;
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    if (merged.tree !== present) onto = await commit(git, merged.tree, [onto], message.join('\n'), author);
  }
  return onto;
}

/** The commit that the base would move to. Whatever the strategy, it has the tree that a merge gives. */
export async function join(git: Git, strategy: Strategy, joining: Joining): Promise<string> {
  const { base, baseTip, name, tip, message, mergeMessage } = joining;
  const { tree, conflicts } = await mergeCommits(git, baseTip, tip);
  if (conflicts.length > 0) throw conflictError(name, base, conflicts);
  if (strategy === 'squash') return commit(git, tree, [baseTip], message);
  if (strategy === 'merge') return mergeMessage ? commit(git, tree, [baseTip, tip], mergeMessage) : tip;
  const isAhead = await isAncestor(git, baseTip, tip);
  if (isAhead && (await git.text(['rev-list', '--merges', `${baseTip}..${tip}`])) === '') return tip;
  const replayed = await replay(git, joining);
  // What is left: the changes of merge commits, and those from the first resolved conflict on.
  return (await treeOf(git, replayed)) === tree ? replayed : commit(git, tree, [replayed], message);
}
