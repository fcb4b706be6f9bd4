import { cp, glob, lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isInside, realPlace } from '../platform/real-paths';

/** Copies what the patterns match. It overwrites nothing, and follows no link out of either folder. */
export async function copyFiles(patterns: string[], from: string, to: string): Promise<void> {
  const exclude = (path: string): boolean => /(^|\/)\.git$/.test(path);
  for await (const path of glob(patterns, { cwd: from, exclude })) {
    const [source, target] = [join(from, path), join(to, path)];
    const isWithin = isInside(from, realPlace(dirname(source))) && isInside(to, realPlace(target));
    const isTaken = await lstat(target).then(
      (there) => !there.isDirectory(),
      () => false,
    );
    if (isWithin && !isTaken && !exclude(path)) await cp(source, target, { recursive: true, force: false });
  }
}
