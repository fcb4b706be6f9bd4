// Makes the packages of this release and of a next one, and does the installs that need the registry.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { checkout } from '../rig/rig.ts';

export const { version: VERSION } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
export const NEXT_VERSION = `${Number.parseInt(VERSION, 10) + 1}.0.0`;

/** Without the checkout's tools, among which is a newer Node than the machine's. */
const usersPath = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));

async function run(cwd, file, ...args) {
  const env = { ...process.env, PATH: usersPath.join(delimiter), npm_config_prefer_offline: 'true' };
  return (await promisify(execFile)(file, args, { cwd, env, maxBuffer: 1 << 26 })).stdout;
}

export const npmGlobal = (prefix, ...args) => run('/', 'npm', '--global', '--prefix', prefix, ...args);

/** The package in a folder whose name ends so. */
export function packageIn(folder, ending) {
  const [name] = globSync(`muster-*.${ending}`, { cwd: folder });
  if (!name) throw new Error(`There is no ${ending} in ${folder}.`);
  return join(folder, name);
}

/** With what is not committed yet. */
async function copySources(folder) {
  const listed = await run(checkout, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const path of listed.split('\0').filter((name) => name && existsSync(join(checkout, name))))
    cpSync(join(checkout, path), join(folder, path));
}

/** Returns the npm tarball. Packing also builds. */
async function pack(sources, folder) {
  mkdirSync(folder);
  await run(sources, 'npm', 'pack', '--pack-destination', folder);
  return packageIn(folder, 'tgz');
}

async function packageBuild(sources, folder, ...targets) {
  await run(sources, 'npm', 'run', '--ignore-scripts', 'package', ...targets);
  for (const ending of targets)
    symlinkSync(packageIn(join(sources, 'dist'), ending), join(folder, `muster-linux.${ending}`));
}

async function releaseNext(work) {
  const sources = join(work, 'next-sources');
  await copySources(sources);
  symlinkSync(join(checkout, 'node_modules'), join(sources, 'node_modules'));
  // The lockfile stays as it is, so that nothing is installed again.
  await run(sources, 'npm', 'pkg', 'set', `version=${NEXT_VERSION}`);
  await pack(sources, join(work, 'next'));
  await packageBuild(sources, join(work, 'next'), 'deb');
  // Its files are those of the archive, which would take a while to compress.
  await run(sources, 'tar', '-cf', join(work, 'next/muster-linux.tar'), '-C', 'dist', 'linux-unpacked');
}

async function installFromGit(work) {
  const repository = join(work, 'repository');
  await copySources(repository);
  const author = ['-c', 'user.name=Muster', '-c', 'user.email=muster@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Release']])
    await run(repository, 'git', ...args);
  await npmGlobal(join(work, 'from-git'), 'install', `git+file://${repository}`);
}

async function releaseThis(work) {
  const tarball = await pack(checkout, join(work, 'this'));
  await packageBuild(checkout, join(work, 'this'), 'deb', 'tar.gz');
  await npmGlobal(join(work, 'from-tarball'), 'install', tarball);
}

export async function prepareReleases(work) {
  console.log('Packaging this release and a next one, and installing with npm…');
  const results = await Promise.allSettled([releaseThis, installFromGit, releaseNext].map((step) => step(work)));
  const failure = results.find(({ status }) => status === 'rejected');
  if (failure) throw failure.reason;
}
