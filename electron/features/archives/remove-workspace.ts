import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Checks } from '../checks/checks';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { Archives } from './archives';

interface Deps {
  agents: Agents;
  workspaces: Workspaces;
  archiver: WorktreeArchiver;
  checks: Checks;
  archives: Archives;
}

/** Removes a workspace that has no agents, with its archives, its check worktrees and its mirrors. */
export async function removeWorkspace(
  { agents, workspaces, archiver, checks, archives }: Deps,
  { workspaceId, confirmed }: CommandParams<'workspace.remove'>,
): Promise<void> {
  const { name } = workspaces.get(workspaceId);
  const inside = agents.all().filter(({ record }) => record.workspaceId === workspaceId);
  const names = inside.flatMap(({ record }) => (record.kind === 'mirror' ? [] : record.name));
  if (names.length > 0) throw new MusterError('invalid', `${name} still has agents; first remove ${names.join(', ')}.`);
  if (archiver.hasUnreadable(workspaceId))
    throw new MusterError(
      'unreadable',
      `${name} has an agent or a worktree whose record cannot be read; \`muster doctor\` says why.`,
    );
  const archived = archives.list().filter((archive) => archive.workspaceId === workspaceId);
  if (archived.length > 0 && !confirmed)
    throw new MusterError(
      'needs-confirmation',
      `The archives of ${listed(archived.map((archive) => archive.name))} would be deleted with it, with their transcripts and their work.`,
    );
  for (const { id } of archived) await archives.delete(id);
  await checks.deleteWorktrees(workspaces.get(workspaceId));
  await Promise.all(inside.map((mirror) => agents.remove(mirror)));
  workspaces.remove(workspaceId);
}
