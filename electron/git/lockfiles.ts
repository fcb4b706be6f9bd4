import { posix } from 'node:path';

const LOCKFILE =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|Package\.resolved|packages\.lock\.json|.+\.lock(b|file)?)$/;
/** Python's pinned requirements are written by hand, and serve as a lockfile. */
const REQUIREMENTS = /(^|[/_-])requirements[^/]*(\/[^/]+)?\.txt$/;

export const isLockfile = (path: string): boolean => LOCKFILE.test(posix.basename(path));

/** Manifests, each with the lockfiles that would settle what it asks for. */
const MANIFESTS: [manifest: RegExp, lockfiles: string[]][] = [
  [
    /^package\.json$/,
    ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  ],
  [/^(pyproject\.toml|setup\.(py|cfg)|Pipfile)$/, ['uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock']],
];

/** The files whose change means that dependencies must be installed again. A manifest counts where it has no lockfile. */
export function dependencyFiles<File extends { path: string }>(files: File[]): File[] {
  const paths = new Set(files.map(({ path }) => path));
  const isLocked = (folder: string, names: string[]): boolean =>
    names.some((name) => paths.has(posix.join(folder, name))) ||
    (folder !== '.' && isLocked(posix.dirname(folder), names));
  return files.filter(({ path }) => {
    const name = posix.basename(path);
    const isOpen = MANIFESTS.some(([manifest, names]) => manifest.test(name) && !isLocked(posix.dirname(path), names));
    return isOpen || isLockfile(path) || REQUIREMENTS.test(path);
  });
}
