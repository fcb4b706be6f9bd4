// Reads the text of a change, line by line.
import type { ChangedFile } from '../../../../shared/contract/review/schemas';
import { changedFiles, isPlainFile } from '../../../git/diff';
import { isLockfile } from '../../../git/lockfiles';
import { asLines, type Git } from '../../../git/run';
import { pacer } from '../../../platform/pacer';
import { isCode } from './paths';
import { codeOf } from './syntax';

export const HUGE_BYTES = 1_000_000;
const MAX_READ_BYTES = 50_000_000;
/** A longer line is generated, and a pattern could take long on it. */
const MAX_LINE_CHARS = 2000;

export interface Line {
  path: string;
  number: number;
  text: string;
  /** Without its comments and the inside of its strings. */
  code: string;
  /** The same, with its comments. */
  commented: string;
}

export interface FileChange extends ChangedFile {
  /** Empty for a side that is absent, binary or huge. */
  before: string;
  after: string;
  bytes: number;
  oldBytes: number;
  /** The lines that only one side has. Indentation and order do not count. */
  addedLines: Line[];
  removedLines: Line[];
}

export interface Change {
  /** Trees or commits. */
  from: string;
  to: string;
  files: FileChange[];
  /** It has more text than is read. */
  isCut: boolean;
}

/** An added line with one of these texts has only moved. */
export const removedTexts = (files: FileChange[]): Set<string> =>
  new Set(files.flatMap(({ removedLines }) => removedLines.map(({ text }) => text)));

async function sizesOf(git: Git, ids: string[]): Promise<Map<string, number>> {
  const sizes = await git.lines(['cat-file', '--batch-check=%(objectsize)'], { input: asLines(ids) });
  return new Map(ids.map((id, at) => [id, Number(sizes[at]) || 0]));
}

async function textsOf(git: Git, ids: string[]): Promise<Map<string, string>> {
  const { stdout } = await git.run(['cat-file', '--batch=%(objectsize)'], { input: asLines(ids), encoding: 'latin1' });
  const texts = new Map<string, string>();
  let at = 0;
  for (const id of ids) {
    const start = stdout.indexOf('\n', at) + 1;
    const size = Number(stdout.slice(at, start));
    const bytes = stdout.slice(start, start + size);
    if (!bytes.slice(0, 8000).includes('\0')) texts.set(id, Buffer.from(bytes, 'latin1').toString());
    at = start + size + 1;
  }
  return texts;
}

function linesOnlyIn(path: string, text: string, other: string): Line[] {
  const unmatched = new Map<string, number>();
  for (const line of other.split('\n')) unmatched.set(line.trim(), (unmatched.get(line.trim()) ?? 0) + 1);
  const lines = text.split('\n');
  const view = (keepsComments: boolean): string[] =>
    isCode(path) ? codeOf(path, text, { keepsComments }).split('\n') : lines;
  const [code, commented] = [view(false), view(true)];
  const cut = (line = ''): string => line.slice(0, MAX_LINE_CHARS).trim();
  return lines.flatMap((line, at) => {
    const left = unmatched.get(line.trim()) ?? 0;
    unmatched.set(line.trim(), left - 1);
    if (left > 0 || !line.trim()) return [];
    return { path, number: at + 1, text: cut(line), code: cut(code[at]), commented: cut(commented[at]) };
  });
}

export async function readChange(git: Git, from: string, to: string): Promise<Change> {
  const changed = await changedFiles(git, from, to);
  const blobs = changed.flatMap(({ path, id, mode, oldId, oldMode }) =>
    isLockfile(path) ? [] : [...(isPlainFile(oldMode) ? [oldId] : []), ...(isPlainFile(mode) ? [id] : [])],
  );
  const sizes = await sizesOf(git, [...new Set(blobs)]);
  let total = 0;
  const readable = [...sizes].flatMap(([id, size]) => {
    if (size <= HUGE_BYTES) total += size;
    return size <= HUGE_BYTES && total <= MAX_READ_BYTES ? id : [];
  });
  const texts = await textsOf(git, readable);
  const pause = pacer();
  const files: FileChange[] = [];
  for (const file of changed) {
    const { path, oldPath = path, id, oldId } = file;
    const [before = '', after = ''] = [texts.get(oldId), texts.get(id)];
    const lines = { addedLines: linesOnlyIn(path, after, before), removedLines: linesOnlyIn(oldPath, before, after) };
    files.push({ ...file, before, after, bytes: sizes.get(id) ?? 0, oldBytes: sizes.get(oldId) ?? 0, ...lines });
    await pause();
  }
  return { from, to, files, isCut: total > MAX_READ_BYTES };
}
