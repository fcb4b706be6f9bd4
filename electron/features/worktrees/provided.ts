// Tells the ignored files that `copy` and `setup` made from those that somebody wrote, which exist nowhere else.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isChangedSince } from '../../platform/changed-since';
import { pacer } from '../../platform/pacer';
import type { Worktree } from './worktree';

/** Those of `paths` that a setup did not make, that have changed since it ended, or that are the last copy. */
export async function notProvided(root: string, provided: Worktree['provided'], paths: string[]): Promise<string[]> {
  const { paths: made = [], at = 0, originals = {} } = provided ?? {};
  const [known, pace] = [new Set(made), pacer()];
  const others: string[] = [];
  for (const path of paths) {
    const isLastCopy = originals[path] !== undefined && !existsSync(originals[path]);
    if (!known.has(path) || isLastCopy || (await isChangedSince(join(root, path), at + 1))) others.push(path);
    await pace();
  }
  return others;
}
