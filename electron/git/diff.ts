import { parsePatch } from 'diff';
import { errorData } from '../../shared/contract/errors';
import type { ChangedFile, FileDiff } from '../../shared/contract/review/schemas';
import type { Diffstat } from '../../shared/contract/worktrees/schemas';
import { imageType } from '../../shared/util/files';
import { decodePath } from '../platform/path-bytes';
import type { Git } from './run';

/** A larger diff is of a generated file, which nobody reads line by line. */
const MAX_FILE_DIFF_BYTES = 5_000_000;
const MAX_IMAGE_BYTES = 10_000_000;
const MAX_PATCH_BYTES = 50_000_000;
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export const SUBMODULE = '160000';

export const isAbsent = (idOrMode: string): boolean => /^0+$/.test(idOrMode);

export const isPlainFile = (mode: string): boolean => mode.startsWith('100');

export type Entry = Pick<ChangedFile, 'path' | 'oldMode' | 'mode' | 'oldId' | 'id'>;

export function entryOf(header: string, path: string): Entry {
  const [oldMode = '', mode = '', oldId = '', id = ''] = header.slice(1).split(' ');
  return { path, oldMode, mode, oldId, id };
}

/** What differs between two trees, path by path. The paths are encoded, with one character for each byte. */
export async function changedEntries(git: Git, from: string, to: string): Promise<Entry[]> {
  const fields = await git.fields(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to], {
    encoding: 'latin1',
  });
  return fields.flatMap((field, at) => (at % 2 === 1 ? entryOf(fields[at - 1] ?? '', field) : []));
}

/** The decoded paths that differ between two trees. */
export const changedPaths = async (git: Git, from: string, to: string): Promise<string[]> =>
  (await changedEntries(git, from, to)).map(({ path }) => decodePath(path));

export async function changedFiles(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const fields = (await git.fields(['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', from, to])).values();
  const next = (): string => fields.next().value ?? '';
  const files: ChangedFile[] = [];
  let field = next();
  // Every file's raw entry comes first, and then every file's counts.
  for (; field.startsWith(':'); field = next()) {
    const status = STATUSES[field.split(' ')[4]?.[0] ?? ''] ?? 'changed';
    const oldPath = status === 'renamed' ? next() : undefined;
    files.push({ ...entryOf(field, next()), oldPath, status, added: 0, removed: 0, isBinary: false });
  }
  for (const file of files) {
    const [added, removed] = field.split('\t');
    Object.assign(file, { added: Number(added) || 0, removed: Number(removed) || 0, isBinary: added === '-' });
    if (file.oldPath !== undefined) fields.drop(1).next();
    field = next();
  }
  return files;
}

/** The new path of each file that was renamed between two trees, by its old one. */
export async function renamesBetween(git: Git, from: string, to: string): Promise<Map<string, string>> {
  const fields = await git.fields(['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status', from, to]);
  return new Map(fields.flatMap((path, at) => (at % 3 === 1 ? [[path, fields[at + 1] ?? '']] : [])));
}

export function diffstatOf(files: ChangedFile[]): Diffstat {
  const sum = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}

const PATCH = [
  '--literal-pathspecs',
  '-c',
  'core.quotePath=false',
  '-c',
  'diff.suppressBlankEmpty=false',
  'diff-tree',
  '-p',
  '-M',
];

export async function patchOf(git: Git, from: string, to: string, maxBytes = MAX_PATCH_BYTES): Promise<string> {
  return (await git.run([...PATCH, from, to], { maxBytes })).stdout;
}

export interface FileRange {
  from: string;
  to: string;
  path: string;
  oldPath?: string;
}

/** A file's bytes in a tree. Undefined if the tree has no such file. */
export async function bytesOf(git: Git, tree: string, path: string, maxBytes?: number): Promise<string | undefined> {
  const { code, stdout } = await git.run(['cat-file', 'blob', `${tree}:${path}`], {
    encoding: 'latin1',
    expect: [128],
    maxBytes,
  });
  return code === 0 ? stdout : undefined;
}

export async function blobOf(git: Git, id: string): Promise<string> {
  return (await git.run(['cat-file', 'blob', id], { encoding: 'latin1' })).stdout;
}

export const saveBlob = (git: Git, bytes: string): Promise<string> =>
  git.text(['hash-object', '-w', '--stdin'], { input: bytes, encoding: 'latin1' });

/** `count` lines from line `start` are replaced by `newCount` lines from the other blob's line `newStart`. */
type LineEdit = Record<'start' | 'count' | 'newStart' | 'newCount', number>;

export async function lineEdits(git: Git, from: string, to: string): Promise<LineEdit[]> {
  const flags = ['--unified=0', '--inter-hunk-context=0', '--text', '--no-color', '--no-ext-diff', '--no-textconv'];
  const { stdout } = await git.run(['diff', ...flags, from, to], { maxBytes: MAX_PATCH_BYTES });
  const headers = stdout.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm);
  return [...headers].map(([, first, count = '1', newStart, newCount = '1']) => ({
    // A hunk that removes nothing names the line before it.
    start: Number(first) + Number(count === '0'),
    count: Number(count),
    newStart: Number(newStart),
    newCount: Number(newCount),
  }));
}

/** The number that a line of one blob has in another. Undefined if the line was changed or removed. */
export async function followLine(git: Git, from: string, to: string, line: number): Promise<number | undefined> {
  const above = (await lineEdits(git, from, to)).filter(({ start }) => start <= line);
  if (above.some(({ start, count }) => line < start + count)) return undefined;
  return above.reduce((shifted, { count, newCount }) => shifted + newCount - count, line);
}

async function readDiff(git: Git, { from, to, path, oldPath = path }: FileRange): Promise<FileDiff> {
  const type = imageType(path);
  if (type) {
    const sides = await Promise.all([
      bytesOf(git, from, oldPath, MAX_IMAGE_BYTES),
      bytesOf(git, to, path, MAX_IMAGE_BYTES),
    ]);
    const [before, after] = sides.map((bytes) => bytes && `data:${type};base64,${btoa(bytes)}`);
    return { kind: 'image', before, after };
  }
  const { stdout } = await git.run([...PATCH, from, to, '--', oldPath, path], { maxBytes: MAX_FILE_DIFF_BYTES });
  if (/^Binary files .* differ$/m.test(stdout)) return { kind: 'binary' };
  return { kind: 'text', hunks: parsePatch(stdout).flatMap(({ hunks }) => hunks) };
}

export function fileDiff(git: Git, range: FileRange): Promise<FileDiff> {
  return readDiff(git, range).catch((error: unknown) => {
    if (errorData(error).code !== 'too-large') throw error;
    return { kind: 'too-large' };
  });
}
