// Decides whether what npm has installed can be used in another folder, and copies it.
import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, utimes } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../../platform/lines';
import { isInside, realPathOf } from '../../../platform/real-paths';
import { capture, type Environment } from '../../../platform/spawn';
import type { InstallScripts } from './steps';

const TIMEOUT_MS = 600_000;
const STATS_AT_ONCE = 64;
/** npm writes this list of packages when it has installed them, before it runs the project's own scripts. */
const RECEIPT = 'node_modules/.package-lock.json';
const OWN_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish)$/;
export const TARBALL = /\.(tgz|tar|tar\.gz)$/;

const receiptSchema = z.object({
  packages: z.record(
    z.string(),
    z.object({
      resolved: z.string().optional(),
      link: z.boolean().optional(),
      hasInstallScript: z.boolean().optional(),
    }),
  ),
});
const manifestSchema = z.object({ scripts: z.record(z.string(), z.unknown()) });

export interface Install extends InstallScripts {
  /** Its node_modules folders, from the project's folder. A monorepo can have several. */
  folders: string[];
  bytes: number;
}

const readJson = async (path: string): Promise<unknown> => parseJson(await readFile(path, 'utf8').catch(() => ''));

/** Other names that start with a dot are caches and generated files, such as `.cache` and `.vite`. */
async function installedNames(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => /^([^.]|\.bin$|\.package-lock\.json$)/.test(name));
}

async function hasOwnScript(project: string): Promise<boolean> {
  const { scripts = {} } = manifestSchema.safeParse(await readJson(join(project, 'package.json'))).data ?? {};
  return Object.keys(scripts).some((name) => OWN_SCRIPT.test(name)) || existsSync(join(project, 'binding.gyp'));
}

/** The disk that the paths take. Undefined if one has changed after `installedAt`, or is a link that leaves `root`. */
async function measure(paths: string[], root: string, installedAt: number): Promise<number | undefined> {
  const waiting = [...paths];
  let bytes = 0;
  const isSound = async (path: string): Promise<boolean> => {
    const stats = await lstat(path);
    bytes += stats.blocks * 512;
    if (stats.ctimeMs > installedAt) return false;
    if (stats.isDirectory()) for (const name of await readdir(path)) waiting.push(join(path, name));
    if (!stats.isSymbolicLink()) return stats.isDirectory() || stats.isFile();
    const target = await readlink(path);
    return !isAbsolute(target) && isInside(root, resolve(dirname(path), target));
  };
  while (waiting.length > 0)
    if ((await Promise.all(waiting.splice(-STATS_AT_ONCE).map(isSound))).includes(false)) return undefined;
  return bytes;
}

/**
 * What npm has installed in a project of the worktree at `root`. Undefined unless that is exactly as npm left it, and
 * would work in another worktree. A native build or a generated client usually names its own folder, and would not.
 */
export async function readInstall(root: string, project: string, env: Environment): Promise<Install | undefined> {
  const receipt = join(project, RECEIPT);
  const packages = Object.entries(receiptSchema.safeParse(await readJson(receipt)).data?.packages ?? {});
  const installed = packages.filter(([path]) => path.includes('node_modules/'));
  const members = packages.filter((each) => !installed.includes(each)).map(([path]) => join(project, path));
  const isCopyOfFolder = installed.some(
    ([, { link, resolved = '' }]) => !link && resolved.startsWith('file:') && !TARBALL.test(resolved),
  );
  if (installed.length === 0 || isCopyOfFolder || installed.some(([path]) => !existsSync(join(project, path))))
    return undefined;

  const folders = [
    ...new Set(['node_modules', ...installed.map(([path]) => path.replace(/(?<=node_modules)\/.*/, ''))]),
  ];
  const paths: string[] = [];
  for (const folder of folders.map((name) => join(project, name))) {
    if (!isInside(root, folder) || realPathOf(folder) !== folder) return undefined;
    for (const name of await installedNames(folder)) paths.push(join(folder, name));
  }
  // Nothing can set a file's change time back, so this finds every later write.
  const { birthtimeMs, mtimeMs } = await lstat(receipt);
  const bytes = await measure(
    paths.filter((path) => path !== receipt),
    root,
    birthtimeMs || mtimeMs,
  );
  if (bytes === undefined) return undefined;
  const search = { cwd: '/', env: { ...env, LC_ALL: 'C' }, timeoutMs: TIMEOUT_MS };
  // grep would follow a link that it is given, into a member of the monorepo.
  const isLink = await Promise.all(paths.map(async (path) => (await lstat(path)).isSymbolicLink()));
  const searched = paths.filter((_, at) => !isLink[at]);
  if ((await capture('grep', ['-rqF', '-e', root, '--', ...searched], search)).code !== 1) return undefined;

  const withScript = installed.filter(([, { hasInstallScript }]) => hasInstallScript);
  return {
    folders,
    bytes,
    packages: [...new Set(withScript.map(([path]) => path.replace(/.*node_modules\//, '')))],
    hasOwn: (await Promise.all([project, ...members].map(hasOwnScript))).includes(true),
  };
}

/** A copy-on-write clone where the file system has those, and else a plain copy. Neither shares a file with `from`. */
export async function copyInstalled(from: string, to: string, env: Environment): Promise<boolean> {
  await mkdir(to, { recursive: true });
  const args = ['-pPR', '--', ...(await installedNames(from)), to];
  const options = { cwd: from, env, timeoutMs: TIMEOUT_MS };
  const clone = process.platform === 'darwin' ? '-c' : '--reflink=auto';
  return (await capture('cp', [clone, ...args], options)).code === 0 || (await capture('cp', args, options)).code === 0;
}

/** npm trusts its list of packages only while no folder is newer. */
export function markAsInstalled(project: string): Promise<void> {
  const now = new Date();
  return utimes(join(project, RECEIPT), now, now);
}
