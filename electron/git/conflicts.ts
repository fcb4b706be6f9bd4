// Finds the conflicts of a merge that are still open. A sandboxed agent may be unable to stage, so the index is not enough.

import type { Conflict } from '../../shared/contract/worktrees/schemas';
import { decodePath } from '../platform/path-bytes';
import type { Checkout, CheckoutState } from './checkout';
import { bytesOf, isPlainFile } from './diff';
import { mergeBlobs, mergeCommits, type Side } from './merge';
import { resolve } from './refs';
import type { Git } from './run';
import { absentEntry, listTree, type TreeEntry } from './trees';

const MAX_SEARCHED_BYTES = 50_000_000;
const STAGES = [undefined, 'base', 'ours', 'theirs'] as const;
/** In these files a row of seven equals signs can underline a short heading. */
const PROSE = /\.(md|mdx|markdown|rst|adoc)$/i;

/** The versions of a path that git could not merge. */
export type Stages = Partial<Record<Side | 'base', TreeEntry>>;

/** By path, the version that the user chose, as `versionOf` gives it. */
export type ConflictChoices = Record<string, string>;

export const versionOf = (entry: TreeEntry | undefined): string =>
  entry && !/^0+$/.test(entry.mode) ? `${entry.mode} ${entry.id}` : 'absent';

/** The unmerged entries of the index, by decoded path. */
export async function unmergedPaths(git: Git): Promise<Map<string, Stages>> {
  const unmerged = new Map<string, Stages>();
  for (const line of await git.fields(['ls-files', '--unmerged', '-z'], { encoding: 'latin1' })) {
    const [mode = '', id = '', stage] = line.slice(0, line.indexOf('\t')).split(' ');
    const path = line.slice(line.indexOf('\t') + 1);
    unmerged.set(decodePath(path), {
      ...unmerged.get(decodePath(path)),
      [STAGES[Number(stage)] ?? '']: { path, mode, id },
    });
  }
  return unmerged;
}

export function countMarkers(text: string, path: string): number {
  const underlines = PROSE.test(path) ? (text.match(/^(?![<|]{7}).{1,7}\r?\n={7}\r?$/gm)?.length ?? 0) : 0;
  return (text.match(/^(?:(?:<{7}|>{7}|\|{7})(?: |\r?$)|={7}\r?$)/gm)?.length ?? 0) - underlines;
}

/** Whether a file has more lines that look like conflict markers than in any of the commits that were merged. */
export async function hasMarkers(git: Git, tree: string, path: string, merged: string[]): Promise<boolean> {
  const countIn = async (revision: string): Promise<number> =>
    countMarkers((await bytesOf(git, revision, path, MAX_SEARCHED_BYTES).catch(() => '')) ?? '', path);
  const count = await countIn(tree);
  return count > 0 && count > Math.max(0, ...(await Promise.all(merged.map(countIn))));
}

function kindOf({ base, ours, theirs }: Stages): Conflict['kind'] {
  if (ours && theirs) return ours.id === theirs.id ? 'mode' : 'binary';
  return base ? 'deleted' : 'renamed';
}

/** Whether git writes this conflict into the file. Otherwise it leaves one side as it is. */
async function getsMarkers(git: Git, { ours, theirs }: Stages): Promise<boolean> {
  if (!ours || !theirs || ours.id === theirs.id || !isPlainFile(ours.mode) || !isPlainFile(theirs.mode)) return false;
  // Git counts no lines for a binary file.
  return !(await git.text(['diff', '--numstat', '--no-textconv', ours.id, theirs.id])).startsWith('-');
}

/** A conflict is open while its file has markers, or is still exactly what git left and the user has not chosen that. */
export async function openConflicts(
  { git, storeGit }: Checkout,
  { snapshot, head, merging: [theirs] }: Pick<CheckoutState, 'snapshot' | 'head' | 'merging'>,
  choices: ConflictChoices = {},
): Promise<{ unmerged: string[]; open: Conflict[] }> {
  const unmerged = await unmergedPaths(git);
  if (unmerged.size === 0 || !head) return { unmerged: [], open: [] };
  const [present, left] = await Promise.all([
    listTree(storeGit, snapshot.tree),
    theirs ? mergeCommits(storeGit, head, theirs).then(({ tree }) => listTree(storeGit, tree)) : undefined,
  ]);
  const open: Conflict[] = [];
  for (const [path, stages] of unmerged) {
    const side = stages.ours ?? stages.theirs;
    if (!side) continue;
    const version = versionOf(present.get(side.path));
    if (choices[path] === version) continue;
    const asLeft = left?.get(side.path) ?? ((await getsMarkers(storeGit, stages)) ? undefined : side);
    if (await hasMarkers(storeGit, snapshot.tree, path, theirs ? [head, theirs] : [head]))
      open.push({ path, kind: 'markers' });
    else if (asLeft && version === versionOf(asLeft)) open.push({ path, kind: kindOf(stages) });
  }
  return { unmerged: [...unmerged.keys()], open };
}

/** One side's version of a path. In a text file the other side's changes stay wherever they do not conflict. */
export async function takeSide(git: Git, stages: Stages, side: Side): Promise<TreeEntry> {
  const { base, ours, theirs } = stages;
  const { path = '', id = '' } = base ?? ours ?? theirs ?? {};
  const chosen = stages[side];
  if (!chosen) return absentEntry(path, id);
  if (!base || !ours || !theirs || ![base, ours, theirs].every(({ mode }) => isPlainFile(mode))) return chosen;
  const merged = await mergeBlobs(git, { base: base.id, ours: ours.id, theirs: theirs.id }, side);
  return { ...chosen, id: merged ?? chosen.id };
}

/** The files that a merge commit in the range changed from all of its parents, as resolving a conflict does. */
export async function resolvedInMerges(git: Git, from: string, to: string): Promise<string[]> {
  const flags = ['--merges', '-c', '--name-only', '--format=', '--no-show-signature', '-z'];
  return (await git.fields(['log', ...flags, `${from}..${to}`])).filter(Boolean);
}

/** The branch as it was before the first merge in a range. */
export async function beforeMerges(git: Git, from: string, to: string): Promise<string | undefined> {
  const merges = await git.lines(['rev-list', '--merges', '--first-parent', '--parents', `${from}..${to}`]);
  return merges.at(-1)?.split(' ')[1];
}

/** How git labels the other side after a rebase, a cherry-pick, a revert or a stash, which leave no merge commit. */
const GIT_LABEL = '^>{7} (Stashed changes|(parent of )?([0-9a-f]{7,}))';

/** The changed files with such a marker. A marker that names no commit here, or is in a code fence, is only an example. */
export async function markedByGit(git: Git, from: string, to: string): Promise<string[]> {
  const marked: string[] = [];
  for (const path of await git.fields([
    'diff-tree',
    '-r',
    '--name-only',
    '--no-textconv',
    '-z',
    `-G${GIT_LABEL}`,
    from,
    to,
  ])) {
    const text = (await bytesOf(git, to, path, MAX_SEARCHED_BYTES).catch(() => '')) ?? '';
    for (const [, , , id] of (PROSE.test(path) ? text.replace(/^```.*?^```/gms, '') : text).matchAll(
      new RegExp(GIT_LABEL, 'gm'),
    ))
      if (!id || (await resolve(git, `${id}^{commit}`))) marked.push(path);
  }
  return marked;
}
