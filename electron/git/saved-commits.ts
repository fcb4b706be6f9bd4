// Keeps commits in the store, whose refs hold only trees and blobs and so never need the history before them.
import { blobOf, saveBlob } from './diff';
import type { Repository } from './repository';
import { asLines } from './run';

/** More commits than this that no remote has are the repository's own history, and not an agent's work. */
const MAX_COMMITS = 1000;

/** Returns a tree with a pack of the commits that `heads` have and no remote does, and with the tree of each. */
export async function saveCommits({ storeGit: git }: Repository, heads: string[]): Promise<string> {
  const range = [`--max-count=${MAX_COMMITS}`, ...heads, '--not', '--remotes'];
  const listed = await git.lines(['rev-list', '--no-commit-header', '--format=%H %T', ...range]);
  const commits = listed.map((line) => line.split(' '));
  const input = asLines(commits.map(([id = '']) => id));
  const { stdout } = await git.run(['pack-objects', '--quiet', '--stdout'], { input, encoding: 'latin1' });
  const trees = new Set(commits.map(([, tree]) => `040000 tree ${tree}\t${tree}`));
  const pack = `100644 blob ${await saveBlob(git, stdout)}\tcommits.pack`;
  return git.text(['mktree', '--missing'], { input: asLines([pack, ...trees]) });
}

/** Restores these commits into the repository from the result of `saveCommits`. False if their history is gone. */
export async function restoreCommits(repository: Repository, heads: string[], saved?: string): Promise<boolean> {
  const { storeGit: git } = repository;
  if (saved)
    await git.run(['unpack-objects', '-q'], { input: await blobOf(git, `${saved}:commits.pack`), encoding: 'latin1' });
  const { code } = await git.run(['rev-list', '--quiet', ...heads, '--not', '--all'], { expect: [128] });
  if (code === 0) await repository.publish(heads);
  return code === 0;
}
