// Copies the index between a view and the real git folder.

import { createReadStream, createWriteStream, fstatSync, renameSync, statSync } from 'node:fs';
import { copyFile, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { decodePath } from '../../platform/path-bytes';
import { stampOf, swapFile } from './files';
import { gitlinksIn } from './nested';
import { outsideGit } from './outside-git';
import type { GitView } from './places';
import type { UntrustedFolder } from './untrusted-folder';

const MAX_INDEX_BYTES = 1_000_000_000;
/** Git does not check the paths of an index that it reads, and a reset would delete these. */
const BAD_PATH = /(^|\/)(\.{0,2}|\.git)(\/|$)/i;

/** The stamps of the two indexes when they were last the same. */
export interface IndexStamps {
  inside?: string;
  outside?: string;
}

export interface IndexCopy {
  path: string;
  /** Of the file that was copied. */
  stamp: string | undefined;
}

export const indexStamp = (view: GitView, side: UntrustedFolder): string | undefined =>
  stampOf(side.stat(view.own('index')));

export async function copyIndex(view: GitView, side: UntrustedFolder): Promise<IndexCopy | undefined> {
  const path = view.scratch('index');
  await Promise.all([path, `${path}.lock`].map((each) => rm(each, { force: true })));
  const fd = side.open(view.own('index'));
  if (fd === undefined) return undefined;
  const stats = fstatSync(fd);
  await pipeline(createReadStream('', { fd, end: MAX_INDEX_BYTES }), createWriteStream(path));
  await utimes(path, stats.atime, stats.mtime);
  return { path, stamp: stampOf(stats) };
}

/** Keeps the copy as what both sides agree on. */
const keepAsAgreed = (view: GitView, { path }: IndexCopy): Promise<void> =>
  copyFile(path, view.scratch('agreed-index'));

/** `git status` writes the index too, to note the times of its files. */
export async function isOnlyRefreshed(view: GitView, { path }: IndexCopy): Promise<boolean> {
  const list = (GIT_INDEX_FILE: string): Promise<string> =>
    outsideGit(view, ['ls-files', '--stage', '-z'], { env: { GIT_INDEX_FILE } });
  const [now, before] = await Promise.all([list(path), list(view.scratch('agreed-index'))]);
  return now === before;
}

/** Throws if the copy has a path that git would never write. Marks its gitlinks so that git stays out of those that the sandbox made. */
export async function makeSafe(view: GitView, { path }: IndexCopy): Promise<void> {
  const env = { GIT_INDEX_FILE: path };
  const listing = await outsideGit(view, ['ls-files', '--stage', '-z'], { env });
  const paths = listing.split('\0').map((line) => line.slice(line.indexOf('\t') + 1));
  const bad = paths.slice(0, -1).find((each) => BAD_PATH.test(each));
  if (bad !== undefined) throw new Error(`the index has the path ${JSON.stringify(decodePath(bad.slice(0, 100)))}`);
  const gitlinks = gitlinksIn(listing);
  if (gitlinks.length === 0) return;
  const protectedFolders = new Set(view.protectedFolders);
  const unsafe = gitlinks.filter((each) => !protectedFolders.has(join(view.root, decodePath(each))));
  const input = unsafe.map((each) => `${each}\0`).join('');
  if (input) await outsideGit(view, ['update-index', '--assume-unchanged', '-z', '--stdin'], { env, input });
}

/** Returns undefined if the real index is locked, or is not at the stamp `old`. */
export async function putIndexOutside(
  view: GitView,
  copy: IndexCopy,
  old: string | undefined,
): Promise<IndexStamps | undefined> {
  const { outside } = view;
  let stamp: string | undefined;
  const isUnchanged = (): boolean => {
    stamp = stampOf(outside.stat(view.own('index.lock')));
    return indexStamp(view, outside) === old;
  };
  const isDone = swapFile(view, outside, view.own('index'), copy.path, isUnchanged);
  if (!isDone) return undefined;
  await keepAsAgreed(view, copy);
  return { inside: copy.stamp, outside: stamp };
}

/** It takes no lock, which would fail the agent's git, and which a killed git leaves behind. */
export async function putIndexInside(view: GitView, old: string | undefined): Promise<IndexStamps | undefined> {
  const copy = await copyIndex(view, view.outside);
  if (copy) await keepAsAgreed(view, copy);
  if (!copy || indexStamp(view, view.inside) !== old) return undefined;
  const stamp = stampOf(statSync(copy.path));
  if (old === undefined) view.inside.remove(view.own('index'));
  view.inside.make(view.own('index'), (path) => renameSync(copy.path, path));
  return { inside: stamp, outside: copy.stamp };
}
