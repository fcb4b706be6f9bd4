import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isInside } from '../../platform/real-paths';

/** Where each path of the checkout at `root` is, once a workspace has moved. A workspace can be one folder of it. */
export function afterMove(root: string, from: string, to: string): (path: string) => string {
  const top = isInside(root, from) && !existsSync(root) ? root : from;
  return (path) => (isInside(top, path) ? join(to, relative(from, path)) : path);
}
