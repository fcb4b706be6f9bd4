// Tells the ignored paths that appeared during a setup from later ones. Anyone may have written the former too, so
// they do not hold up a removal, but it rescues their files.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../../../shared/contract/jobs/schemas';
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
    // A name that is not UTF-8 does not lead to its file, which could not be rescued.
    const isKnown = known.has(path) && !path.includes('\uFFFD');
    if (!isKnown || isLastCopy || (await isChangedSince(join(root, path), at + 1))) others.push(path);
    await pace();
  }
  return others;
}

/** Whether a path last changed while the setup waited for its place, when only somebody else could have written it. */
export function wasWrittenInQueue({ path: root, setupQueuedAt }: Worktree, { startedAt }: Job, path: string): boolean {
  const changedAt = lstatSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  return setupQueuedAt !== undefined && changedAt > setupQueuedAt + 1 && changedAt < startedAt + 1;
}
