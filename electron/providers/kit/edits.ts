import { isAbsolute, relative } from 'node:path';
import { isInside } from '../../platform/real-paths';

/** A path as the user thinks of it: relative where it is inside the agent's folder. */
export function shortPath(path: string, cwd: string): string {
  return (isAbsolute(path) && isInside(cwd, path) && relative(cwd, path)) || path;
}

/** The hunk that adds or removes a whole text. */
export function wholeHunk(text: string, sign: '+' | '-'): string {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const range = sign === '+' ? `-0,0 +1,${lines.length}` : `-1,${lines.length} +0,0`;
  return [`@@ ${range} @@`, ...lines.map((line) => sign + line)].join('\n');
}

/** Counts the lines of hunks that have no file headers. */
export function diffstat(hunks: string): { added: number; removed: number } {
  return { added: hunks.match(/^\+/gm)?.length ?? 0, removed: hunks.match(/^-/gm)?.length ?? 0 };
}
