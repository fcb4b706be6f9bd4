// The GitHub CLI, which the tests of pull requests run against a mock of GitHub.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

const PINNED_VERSION = '2.102';
/** The tests compare with `gh pr checks --json`, which is new in this release. */
const OLDEST_VERSION = '2.50';

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'muster-build');
const pinnedProgram = join(cache, `gh-${PINNED_VERSION}`);

function isRecentEnough(program) {
  const env = { ...process.env, GH_TELEMETRY: 'false', GH_NO_UPDATE_NOTIFIER: '1' };
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8', env });
  const version = /^gh version (\d+\.\d+)/.exec(stdout ?? '')?.[1];
  return version !== undefined && version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) >= 0;
}

/** The path of a gh that is on this machine already: the pinned one, or else a recent one on the PATH. */
export function findGh() {
  if (existsSync(pinnedProgram)) return pinnedProgram;
  const programs = (process.env.PATH ?? '').split(delimiter).map((folder) => resolve(folder, 'gh'));
  return programs.find((program) => existsSync(program) && isRecentEnough(program));
}

function fetchPinned() {
  if (spawnSync('micromamba', ['--version']).status !== 0) return;
  console.error(`Fetching gh ${PINNED_VERSION} from conda-forge…`);
  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(join(cache, 'fetch-'));
  const [prefix, copy] = [join(scratch, 'prefix'), join(scratch, 'gh')];
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', `gh=${PINNED_VERSION}`];
  if (spawnSync('micromamba', args, { stdio: ['ignore', 'ignore', 'inherit'] }).status === 0) {
    // The program is one file. The rename keeps another checkout's tests from finding half of it.
    copyFileSync(join(prefix, 'bin', 'gh'), copy);
    renameSync(copy, pinnedProgram);
  }
  rmSync(scratch, { recursive: true, force: true });
}

/** Takes the pinned gh where micromamba can fetch it, and otherwise the one on the PATH. */
export function fetchGh() {
  if (!existsSync(pinnedProgram)) fetchPinned();
  return findGh();
}

export const NO_GH =
  `The tests of pull requests need the GitHub CLI. Put gh ${OLDEST_VERSION} or later on the PATH, ` +
  'or micromamba to fetch it with, and run `node scripts/setup.mjs forge`.';
