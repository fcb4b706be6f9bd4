import { cp, glob, lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isInside, realPathOf } from '../platform/real-paths';

/** What the patterns match in a folder, as paths from it. No link is followed out of it. */
export async function matchFiles(patterns: string[], from: string): Promise<string[]> {
  const exclude = (path: string): boolean => /(^|\/)\.git$/.test(path);
  const paths: string[] = [];
  for await (const path of glob(patterns, { cwd: from, exclude })) paths.push(path);
  return paths.filter((path) => !exclude(path) && isInside(from, realPathOf(dirname(join(from, path)))));
}

/** It overwrites nothing, and follows no link out of the folder that it copies to. */
export async function copyFiles(paths: string[], from: string, to: string): Promise<void> {
  for (const path of paths) {
    const target = join(to, path);
    const isTaken = await lstat(target).then(
      (there) => !there.isDirectory(),
      () => false,
    );
    // A link that was copied as a link would let the agent write the user's own file.
    const original = realPathOf(join(from, path));
    const isLinkToOwnFile = isInside(from, original) && (await lstat(original).catch(() => undefined))?.isFile();
    if (!isTaken && isInside(to, realPathOf(target)))
      await cp(isLinkToOwnFile ? original : join(from, path), target, { recursive: true, force: false });
  }
}
