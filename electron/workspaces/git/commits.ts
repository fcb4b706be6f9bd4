// Makes the commits that land. No hook runs and no ref moves.
import { MusterError } from '../../../shared/errors';
import { listed } from '../../../shared/text';
import type { Strategy } from '../../../shared/work';
import type { Environment } from '../../platform/spawn';
import { mergeCommits, mergeTrees, parentFlags } from './merge';
import { emptyTree, isAncestor, resolve } from './refs';
import type { Git } from './run';

export const treeOf = (git: Git, commit: string): Promise<string> => git.text(['rev-parse', `${commit}^{tree}`]);

/** In the person's name, and signed if their commits are. */
export async function commit(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  env?: Environment,
): Promise<string> {
  const isSigned = (await git.text(['config', '--type=bool', 'commit.gpgSign'], { expect: [1] })) === 'true';
  const args = ['commit-tree', ...(isSigned ? ['-S'] : []), ...parentFlags(parents), tree];
  return git.text(args, { input: `${message.trim()}\n`, env });
}

export interface Joining {
  base: string;
  baseTip: string;
  name: string;
  tip: string;
  message: string;
}

export const conflictError = (name: string, base: string, files: string[], advice = ''): MusterError =>
  new MusterError('conflict', `${name} conflicts with ${base} in ${listed(files)}. Nothing was changed.${advice}`);

async function replay(git: Git, { base, baseTip, name, tip }: Joining): Promise<string> {
  const format = ['--format=%H%n%T%n%an%n%ae%n%aI%n%B', '-z', '--no-show-signature', '--encoding=UTF-8'];
  const picked = await git.fields(['log', ...format, '--reverse', '--topo-order', '--no-merges', `${baseTip}..${tip}`]);
  let onto = baseTip;
  for (const entry of picked) {
    const [id, tree = '', GIT_AUTHOR_NAME = '', GIT_AUTHOR_EMAIL = '', GIT_AUTHOR_DATE = '', ...message] =
      entry.split('\n');
    const [before, present] = await Promise.all([resolve(git, `${id}~1^{tree}`), treeOf(git, onto)]);
    const merged = await mergeTrees(git, before ?? (await emptyTree(git)), present, tree);
    if (merged.conflicts.length > 0)
      throw conflictError(
        `A commit of ${name}`,
        base,
        merged.conflicts,
        ' Its work as a whole does not: squash or merge it.',
      );
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    if (merged.tree !== present) onto = await commit(git, merged.tree, [onto], message.join('\n'), author);
  }
  return onto;
}

/** The commit that the base would move to. Whatever the strategy, it has the tree that a merge gives. */
export async function join(git: Git, strategy: Strategy, joining: Joining): Promise<string> {
  const { base, baseTip, name, tip, message } = joining;
  const { tree, conflicts } = await mergeCommits(git, baseTip, tip);
  if (conflicts.length > 0) throw conflictError(name, base, conflicts);
  if (tree === (await treeOf(git, baseTip)))
    throw new MusterError('nothing-to-do', `${name} has nothing that ${base} lacks.`);
  if (strategy === 'squash') return commit(git, tree, [baseTip], message);
  const isAhead = await isAncestor(git, baseTip, tip);
  if (strategy === 'merge') return isAhead ? tip : commit(git, tree, [baseTip, tip], `Merge ${name}`);
  if (isAhead && (await git.text(['rev-list', '--merges', `${baseTip}..${tip}`])) === '') return tip;
  const replayed = await replay(git, joining);
  // A merge commit can hold changes of its own, which a replay leaves out.
  return (await treeOf(git, replayed)) === tree ? replayed : commit(git, tree, [replayed], message);
}
