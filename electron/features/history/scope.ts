import { realpath } from 'node:fs/promises';
import type { Filters } from '../../../shared/contract/history/inputs';
import { isInside } from '../../platform/real-paths';
import type { Registry } from '../../providers/registry';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Worktrees } from '../worktrees/worktrees';
import type { SearchScope } from './protocol';
import type { SessionRoots } from './session-roots';

interface ScopeDeps {
  providers: Registry;
  workspaces: Workspaces;
  worktrees: Worktrees;
  sessionRoots: SessionRoots;
}

/** A folder includes the worktrees of the workspaces in it. Throws for a provider that does not exist. */
export async function resolveScope(
  { providers, workspaces, worktrees, sessionRoots }: ScopeDeps,
  { cwd, ...filters }: Filters,
): Promise<SearchScope> {
  if (filters.provider) providers.find(filters.provider);
  const folder = cwd && (await realpath(cwd).catch(() => cwd));
  const inside = workspaces.list().flatMap(({ id, path }) => (folder && isInside(folder, path) ? id : []));
  const paths = worktrees.all().flatMap(({ workspaceId, path }) => (inside.includes(workspaceId) ? path : []));
  return { ...filters, roots: await sessionRoots.all(), folders: folder ? [folder, ...paths] : undefined };
}
