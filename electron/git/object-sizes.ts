import { pacer } from '../platform/pacer';
import { asLines, type Git } from './run';

/** For each root in turn, the bytes on disk of the objects that it reaches and no earlier one does. */
export async function sizesByRoot(git: Git, gitDir: string, roots: string[]): Promise<Map<string, number>> {
  const run = async (args: string[], input: string): Promise<string> =>
    (await git.run([`--git-dir=${gitDir}`, ...args], { input, encoding: 'latin1' })).stdout;
  const reached = await run(
    ['rev-list', '--objects', '--ignore-missing', '--missing=allow-any', '--stdin'],
    asLines(roots),
  );
  const sized = await run(['cat-file', '--buffer', '--batch-check=%(objectsize:disk) %(objectname) %(rest)'], reached);
  const pace = pacer();
  const sizes = new Map<string, number>();
  let root = '';
  // Each root comes before what it reaches, and is the only object with no path.
  for (const [, size, id = '', path] of sized.matchAll(/^(\d+) (\w+) (.?)/gms)) {
    if (path === '\n') root = id;
    sizes.set(root, (sizes.get(root) ?? 0) + Number(size));
    await pace();
  }
  return sizes;
}
