import type { Archive } from '../../../shared/contract/archives/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { rescuedText } from '../../../shared/format/disk-wording';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Leases } from '../../jobs/leases';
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
  leases: Leases;
}

const namesOf = (archives: Archive[]): string => listed(archives.map(({ name }) => name));
const rescuedNote = ({ name, rescued }: Archive): string =>
  rescued ? ` ${name} also has ${rescuedText(rescued)}.` : '';

/** Removes a workspace that has no agents, with its archives, its check worktrees and its mirrors. */
export async function removeWorkspace(
  { agents, workspaces, archiver, checks, archives, leases }: Deps,
  { workspaceId, confirmed }: CommandParams<'workspace.remove'>,
): Promise<void> {
  const { name } = workspaces.get(workspaceId);
  const inside = (): AgentHandle[] => agents.all().filter(({ record }) => record.workspaceId === workspaceId);
  const archived = (): Archive[] => archives.list().filter((archive) => archive.workspaceId === workspaceId);
  const agreed = archived();
  const requireNothingElse = (): void => {
    const names = inside().flatMap(({ record }) => (record.kind === 'mirror' ? [] : record.name));
    if (names.length > 0)
      throw new MusterError('invalid', `${name} still has agents; first remove ${names.join(', ')}.`);
    const added = archived().filter(({ id }) => !agreed.some((archive) => archive.id === id));
    if (added.length > 0)
      throw new MusterError('changed', `${name} has a new archive, of ${namesOf(added)}, so it stays.`);
  };
  requireNothingElse();
  if (archiver.hasUnreadable(workspaceId))
    throw new MusterError(
      'unreadable',
      `${name} has an agent or a worktree whose record cannot be read; \`muster doctor\` says why.`,
    );
  if (agreed.length > 0 && !confirmed)
    throw new MusterError(
      'needs-confirmation',
      `The archives of ${namesOf(agreed)} would be deleted with it, with their transcripts and their work.${agreed.map(rescuedNote).join('')}`,
    );
  await leases.hold([`workspace ${workspaceId}`], `the removal of ${name}`, async () => {
    if (!workspaces.list().some(({ id }) => id === workspaceId)) return;
    // A teardown can take minutes, in which an agent may start. So it comes before anything is deleted for good.
    await checks.deleteWorktrees(workspaces.get(workspaceId));
    requireNothingElse();
    for (const { id } of archived()) await archives.delete(id);
    requireNothingElse();
    await Promise.all(inside().map((mirror) => agents.remove(mirror)));
    workspaces.remove(workspaceId);
  });
}
