// Repositories and worktrees for the tests of parallel work.
import { join } from 'node:path';
import { contents } from './contents.ts';
import { test as base } from './core.ts';
import { writeFiles } from './rig.ts';
import { edits, SCRIPTED } from './scripted.ts';
import { shorthand } from './shorthand.ts';
import { callerOf } from './socket.ts';

/** Thirty numbered lines, with some replaced. */
export const list = (changes = {}) =>
  Array.from({ length: 30 }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join('');

/** Gives the shop a remote, and returns another clone of it. */
export function addRemote(rig) {
  const [origin, other] = ['origin.git', 'other'].map((name) => join(rig.home, name));
  rig.git(rig.home, 'clone', '--bare', rig.shop, origin);
  rig.git(rig.shop, 'remote', 'add', 'origin', origin);
  rig.git(rig.shop, 'push', '-u', 'origin', 'main');
  rig.git(rig.home, 'clone', origin, other);
  return other;
}

export const WORKSPACE_FILE = 'shop/.muster/workspace.yml';

/** Lets the shop's sandboxed jobs write the rig's home, where tests keep their markers and gates. */
export const HOME_ALLOWED = 'sandbox: { write: ~ }\n';

export const writeSetup = (rig, text = '') => rig.write(WORKSPACE_FILE, HOME_ALLOWED + text);

/** For a test that counts the runs of a check, or holds one. */
export const checkOnlyWhenAsked = (core) => core.call('preferences.set', { autoCheck: false });

/** A folder's files, index and commit. */
export const stateOf = (rig, folder) => [
  contents(folder),
  rig.git(folder, 'status', '--short'),
  rig.git(folder, 'rev-parse', 'HEAD'),
];

export const filesOn = (rig, branch = 'main') => rig.git(rig.shop, 'ls-tree', '-r', '--name-only', branch).split('\n');

export const changedPaths = async (core, agent, scope = 'base') =>
  (await core.call('review.changes', { agent, scope })).files.map(({ path }) => path);

const SHOP_FILES = { 'list.txt': list(), '.gitignore': '.env\nbuild/\n' };

/** Starts a scripted agent, by default in a worktree. `task` is its first prompt, or the files that it writes. */
const scriptedStarter =
  (core) =>
  async (name, task, more = {}) => {
    await core.call('preferences.set', SCRIPTED);
    const { cwd } = await core.start(name, 'scripted', { worktree: {}, ...more });
    if (task) await core.turn(name, typeof task === 'string' ? task : edits(task));
    return cwd;
  };

export const test = base.extend({
  agent: async ({ rig, core }, use) => {
    rig.commit(rig.shop, SHOP_FILES);
    await use(scriptedStarter(core));
  },
  /** In the place of `core` and `agent`: a host in a process of its own, which can be killed. */
  host: async ({ rig }, use) => {
    rig.commit(rig.shop, SHOP_FILES);
    await rig.muster('ps');
    const host = shorthand(callerOf(rig), rig);
    await use({ ...host, agent: scriptedStarter(host) });
  },
  /** Starts a shell in a worktree of the shop, writes the files there, and returns its folder. */
  worker: async ({ rig, core }, use) => {
    rig.commit(rig.shop, SHOP_FILES);
    await use(async (name, files = {}, worktree = {}) => {
      const { cwd } = await core.start(name, 'shell', { worktree });
      writeFiles(cwd, files);
      return cwd;
    });
  },
});

/** The mode in which a provider runs commands without asking. Claude Code refuses full access to root. */
export function unasked(rig, provider) {
  rig.write('.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
  return provider === 'opencode' ? 'full' : 'edits';
}
