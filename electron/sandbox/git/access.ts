// What git gets in a sandbox. On Linux a worktree gets a view: a copy of the git folder, from which only checked changes come out.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import { privateFolder } from '../../platform/paths';
import { writePrivateJson } from '../../platform/private-file';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { GitPolicy, Replacement, SandboxEvent } from '../policy';
import { followView } from './follow';
import { copyHooks, mountedFolders } from './layout';
import { withLock } from './lock';
import { foldersBetween, gitPointerOf } from './nested';
import { commonDirOf, type FolderRecord, GitView, readJson, recordFileIn, recordFolderOf, VIEW_MARK } from './places';
import { protectedInPlainFolder, protectedInRepository } from './protected-paths';
import { readState, saveState, syncLocked } from './sync';
import { readSmallFile, UntrustedFolder } from './untrusted-folder';

/**
 * The signing keys are hidden, so a commit that asked for one would fail; Muster signs what it lands. The rest keeps
 * git from packing the view, and from writing outside it.
 */
const SETTINGS = [
  ...['commit.gpgSign=false', 'tag.gpgSign=false', 'tag.forceSignAnnotated=false', 'gc.auto=0'],
  ...['maintenance.auto=false', 'core.fsmonitor=false', 'core.splitIndex=false', 'lfs.storage=lfs'],
];

export interface GitAccess {
  readable: string[];
  writable: string[];
  readOnly: string[];
  replacements: Replacement[];
  /** Call it once the sandbox has ended. */
  close(): Promise<void>;
}

const hasViews = process.platform === 'linux';

const gitDirOf = (root: string): string => gitPointerOf(root) ?? realPathOf(join(root, '.git'));

/** The value of GIT_CONFIG_PARAMETERS in a sandbox. */
export const withGitSettings = (given: string | undefined): string =>
  [given, ...SETTINGS.map((setting) => `'${setting}'`)].filter(Boolean).join(' ');

export function requireSupportedGit({ root, worktree }: GitPolicy): void {
  if (worktree && existsSync(join(commonDirOf(root, gitDirOf(root)), 'reftable')))
    throw new MusterError(
      'unsupported',
      'The sandbox cannot keep one branch apart in a repository that uses reftable. Use another mode, or run: git refs migrate --ref-format=files',
    );
}

/** The git folders that can be written, by the paths that they have in the sandbox. */
export function writableGitPaths({ root, worktree }: GitPolicy): string[] {
  if (!worktree) return [];
  const gitDir = gitDirOf(root);
  const commonDir = commonDirOf(root, gitDir);
  if (hasViews) return [...new Set([commonDir, gitDir])];
  const refs = worktree.branch ? [`refs/heads/${worktree.branch}`, `logs/refs/heads/${worktree.branch}`] : [];
  const locks = [...refs, 'packed-refs'].map((name) => `${name}.lock`);
  return [gitDir, ...['objects', 'lfs', ...refs, ...locks].map((name) => join(commonDir, name))];
}

/** Seatbelt cannot show one folder at another, but can allow and deny single paths, even missing ones. */
function seatbeltAccess(policy: GitPolicy, readOnly: string[]): GitAccess {
  const gitDir = gitDirOf(policy.root);
  const own = ['commondir', 'gitdir', 'config', 'config.worktree', 'hooks', 'modules', 'muster-id', 'muster-private'];
  const shared = ['objects/info', 'objects/pack'].map((name) => join(commonDirOf(policy.root, gitDir), name));
  const denied = [...readOnly.filter((path) => path !== gitDir), ...own.map((name) => join(gitDir, name)), ...shared];
  return {
    readable: [],
    writable: writableGitPaths(policy),
    readOnly: policy.worktree ? denied : readOnly,
    replacements: [],
    close: async () => {},
  };
}

/** Every sandbox in a worktree shares its view. */
async function openView({ root, records, env, worktree }: GitPolicy, submodules: string[]): Promise<() => GitView> {
  const folder = recordFolderOf(records, root);
  const gitDir = gitDirOf(root);
  const readRecord = (): FolderRecord => readJson(recordFileIn(folder)) ?? { root, hasView: true };
  const current = (): GitView => new GitView(folder, readRecord(), gitDir, env);
  await withLock(current().id, async () => {
    const isNew = !current().exists || !existsSync(recordFileIn(folder));
    if (isNew && existsSync(folder)) new UntrustedFolder(folder).remove('view');
    if (isNew) rmSync(folder, { recursive: true, force: true });
    // A killed runner may have left commits in it, on the branch that it had.
    else await syncLocked(current());
    // A check worktree's branches are copies.
    const checkedOut = /^ref: refs\/heads\/(.+)/.exec(readSmallFile(join(gitDir, 'HEAD')) ?? '')?.[1];
    const branch = current().isStandalone ? checkedOut : (worktree?.branch ?? readRecord().branch);
    for (const path of [current().inside.path, current().realShownAt]) privateFolder(path);
    const record: FolderRecord = { root, hasView: true, branch, protectedFolders: submodules };
    writePrivateJson(recordFileIn(folder), record);
    writeFileSync(join(gitDir, VIEW_MARK), '');
    saveState(current(), { ...readState(current()), fingerprint: undefined, notices: [] });
    await syncLocked(current());
  });
  return current;
}

/** `cwd` is where the sandbox's command runs. */
export async function openGit(
  policy: GitPolicy,
  cwd: string,
  report: (event: SandboxEvent) => void,
): Promise<GitAccess> {
  const { root, records, env, worktree } = policy;
  const gitDir = gitDirOf(root);
  const { readOnly, submodules, generatedHooks } = existsSync(join(gitDir, 'HEAD'))
    ? await protectedInRepository({ root, gitDir, env }, !worktree)
    : protectedInPlainFolder(root);
  // A folder that is a mount cannot be renamed, so what is protected in it cannot be swapped for another.
  const above = new Set(readOnly.flatMap((path) => foldersBetween(root, dirname(path)).reverse()));
  const pins = [...above].map((path) => ({ from: path, to: path }));
  if (!worktree)
    for (const folder of [root, ...foldersBetween(root, realPathOf(cwd))]) {
      const path = recordFileIn(privateFolder(recordFolderOf(records, folder)));
      if (!existsSync(path)) writePrivateJson(path, { root, hasView: false } satisfies FolderRecord);
    }
  if (!hasViews) return seatbeltAccess(policy, readOnly);
  if (!worktree) return { readable: [], writable: [], readOnly, replacements: pins, close: async () => {} };

  const current = await openView(policy, submodules);
  const view = current();
  const hooks = generatedHooks && (await withLock(view.id, async () => copyHooks(view, generatedHooks)));
  const { commonDir, inside, realShownAt } = view;
  return {
    readable: [realShownAt],
    writable: [inside.path],
    readOnly: [...readOnly.filter((path) => !isInside(commonDir, path)), commonDir],
    replacements: [
      ...pins,
      ...(hooks ? [{ from: hooks, to: generatedHooks }] : []),
      { from: commonDir, to: realShownAt },
      { from: inside.path, to: commonDir },
      ...mountedFolders(view).map((name) => ({ from: join(commonDir, name), to: join(commonDir, name) })),
    ],
    close: followView(current, report),
  };
}
