// Recognises the files that a package manager has installed, or a build has cached. Paths are in the form of `encodePath`.
import { readdirSync, readFileSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { writtenAt } from '../../platform/changed-since';
import { rawPath, statOf } from './file-walk';

/** npm, pnpm and Yarn write one of these into node_modules at the end of an install. */
const RECEIPTS = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];
const PACKAGE = /(?<=\/node_modules\/)(?:@[^/]+\/)?[^./@][^/]*(?=\/)/g;
const MANAGED = /\/node_modules\/(\.bin\/[^/]+|\.pnpm\/lock\.yaml)$/;
const BYTECODE = /\/__pycache__\/[^/]+\.pyc$/;
/** The first line of a CACHEDIR.TAG, by which a tool says that it can make all of a folder again. */
const CACHE_SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';
const MAX_RECORD_BYTES = 20_000_000;

function cached<Value>(compute: (folder: string) => Value): (folder: string) => Value {
  const values = new Map<string, Value>();
  return (folder) => {
    if (!values.has(folder)) values.set(folder, compute(folder));
    return values.get(folder) as Value;
  };
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(rawPath(folder), 'latin1');
  } catch {
    return [];
  }
}

/** The files that a Python package's RECORD lists, each with the time at which the package was installed. */
function recordedFiles(packages: string, record: string): [string, number][] {
  const stats = statOf(record);
  if (!stats?.isFile() || stats.size > MAX_RECORD_BYTES) return [];
  const lines = readFileSync(rawPath(record), 'latin1').matchAll(/^"?(.+?)"?,[^,\n]*,\d*$/gm);
  return [...lines].map(([, path = '']) => [join(packages, path), writtenAt(stats)]);
}

function filesOfVirtualenv(folder: string): Map<string, number> {
  const sites = namesIn(join(folder, 'lib')).map((python) => join(folder, 'lib', python, 'site-packages'));
  return new Map(
    sites.flatMap((site) =>
      namesIn(site).flatMap((name) =>
        name.endsWith('.dist-info') ? recordedFiles(site, join(site, name, 'RECORD')) : [],
      ),
    ),
  );
}

function hasCacheTag(folder: string): boolean {
  const tag = join(folder, 'CACHEDIR.TAG');
  const stats = statOf(tag);
  const isSmallFile = stats?.isFile() === true && stats.size < MAX_RECORD_BYTES;
  return isSmallFile && readFileSync(rawPath(tag), 'latin1').startsWith(CACHE_SIGNATURE);
}

/** Returns a test for whether a folder under `root` is in a cache. A virtualenv has the tag too, but says more exactly what is its own. */
export function cachesIn(root: string): (folder: string) => boolean {
  const isInCache: (folder: string) => boolean = cached((folder) => {
    if (folder.length <= root.length || statOf(join(folder, 'pyvenv.cfg'))) return false;
    return hasCacheTag(folder) || isInCache(dirname(folder));
  });
  return isInCache;
}

/** Returns a test for whether a file under `root` is part of a package, and has not been written since its install. */
export function installedFilesIn(root: string): (path: string, stats: Stats) => boolean {
  const isInRoot = (folder: string): boolean => folder.length >= root.length;
  const isPackage = cached((folder) => statOf(join(folder, 'package.json')) !== undefined);
  // The members of a monorepo have their receipt in a folder above them.
  const installedAt: (folder: string) => number = cached((folder) => {
    if (!isInRoot(folder)) return 0;
    const times = RECEIPTS.flatMap((name) => statOf(join(folder, 'node_modules', name)) ?? []).map(writtenAt);
    return times.length > 0 ? Math.max(...times) : installedAt(dirname(folder));
  });
  const virtualenvOf: (folder: string) => Map<string, number> | undefined = cached((folder) => {
    if (!isInRoot(folder)) return undefined;
    return statOf(join(folder, 'pyvenv.cfg')) ? filesOfVirtualenv(folder) : virtualenvOf(dirname(folder));
  });

  const isNodePackageFile = (path: string, stats: Stats): boolean => {
    const modulesAt = path.indexOf('/node_modules/', root.length);
    if (modulesAt < 0 || writtenAt(stats) > installedAt(path.slice(0, modulesAt))) return false;
    return (
      stats.isSymbolicLink() ||
      MANAGED.test(path) ||
      RECEIPTS.some((name) => path.endsWith(`/node_modules/${name}`)) ||
      path.matchAll(PACKAGE).some(({ index, 0: name }) => isPackage(path.slice(0, index + name.length)))
    );
  };

  return (path, stats) =>
    BYTECODE.test(path) ||
    isNodePackageFile(path, stats) ||
    writtenAt(stats) <= (virtualenvOf(dirname(path))?.get(path) ?? -Infinity);
}
