import { posix } from 'node:path';

const LOCKFILE =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved|packages\.lock\.json|.+\.lock(b|file)?)$/;
/** Python's pinned requirements are written by hand, and serve as a lockfile. */
const REQUIREMENTS = /^requirements.*\.txt$/;

export const isLockfile = (path: string): boolean => LOCKFILE.test(posix.basename(path));

/** Whether a change to this file means that dependencies must be installed again. */
export const pinsDependencies = (path: string): boolean => isLockfile(path) || REQUIREMENTS.test(posix.basename(path));
