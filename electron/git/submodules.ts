import { foreignRepositories } from '../sandbox/git/nested';
import type { Git } from './run';
import { foreignError } from './sandboxed-folders';
import { hasSubmodules } from './worktree';

/** One setting of each submodule, by the submodule's name. `source` chooses the file. */
async function settingOf(git: Git, name: 'path' | 'url', ...source: string[]): Promise<Map<string, string>> {
  const args = ['config', ...source, '-z', '--get-regexp', `^submodule\\..*\\.${name}$`];
  const entries = (await git.fields(args, { expect: [1, 128] })).map((entry) => entry.split(/\n(.*)/s));
  return new Map(entries.map(([key = '', value = '']) => [key.slice('submodule.'.length, -name.length - 1), value]));
}

/** Git fetches with the user's credentials and outside any sandbox, so only the user's repository may choose an address. */
async function pathsWithKnownAddress(git: Git, users: Git): Promise<string[]> {
  const [paths, addresses, registered, committed] = await Promise.all([
    settingOf(git, 'path', '--file', '.gitmodules'),
    settingOf(git, 'url', '--file', '.gitmodules'),
    settingOf(users, 'url'),
    settingOf(users, 'url', '--blob', 'main-worktree/HEAD:.gitmodules'),
  ]);
  const isKnown = (name: string): boolean =>
    registered.has(name) || [...committed.values()].includes(addresses.get(name) ?? '');
  // Two names may claim one path.
  const unknown = new Set([...paths].flatMap(([name, path]) => (isKnown(name) ? [] : path)));
  const listed = await git.fields(['--literal-pathspecs', 'ls-files', '--stage', '-z', '--', ...paths.values()]);
  const present = listed.flatMap((entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? []);
  return [...paths.values()].filter((path) => present.includes(path) && !unknown.has(path));
}

/**
 * Updates all submodules, or with `paths` only those. In a sandboxed worktree, or given the `users` repository, it leaves
 * out those whose address that repository does not have.
 */
export async function updateSubmodules(git: Git, paths: string[] = [], users = git.sandboxed && git): Promise<void> {
  if (!hasSubmodules(git.cwd)) return;
  const view = git.sandboxed?.view;
  const [foreign] = view ? await foreignRepositories(view) : [];
  if (foreign) throw foreignError(foreign);
  const known = users && (await pathsWithKnownAddress(git, users));
  const wanted = known?.filter((path) => paths.length === 0 || paths.includes(path));
  if (wanted?.length === 0) return;
  const flags = ['--quiet', '--init', '--recursive', '--checkout'];
  await git.run(['--literal-pathspecs', 'submodule', 'update', ...flags, '--', ...(wanted ?? paths)]);
}
