import { remove as removeAgent } from '../../../shared/contract/agents/commands';
import { readDetail } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/archives/commands';
import { MusterError } from '../../../shared/contract/errors';
import { remove as removeWorkspace } from '../../../shared/contract/workspaces/commands';
import { listed } from '../../../shared/util/text';
import type { Roster } from '../../agents/roster';
import type { Dispatcher } from '../../core/dispatcher';
import type { Transcripts } from '../../store/transcripts';
import type { Workspaces } from '../../workspaces/workspaces';
import type { CheckWorktrees } from '../checks/check-worktrees';
import type { Archives } from './archives';
import { type Consent, consentOf, type Removal } from './removal';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  workspaces: Workspaces;
  transcripts: Transcripts;
  archives: Archives;
  removal: Removal;
  checkWorktrees: CheckWorktrees;
  /** Resolves once erased transcripts are out of the search index. */
  indexPruned(): Promise<void> | undefined;
}

export function registerArchiveCommands(deps: Deps): void {
  const { commands, roster, workspaces, transcripts, archives, removal, checkWorktrees, indexPruned } = deps;

  commands.handle(contract.list, () => archives.list());
  commands.handle(contract.restore, async ({ archive, operationId }) =>
    (await archives.restore(archive, operationId)).describe(),
  );
  commands.handle(contract.deleteArchive, ({ archive }) => archives.delete(archive).finally(indexPruned));
  commands.handle(contract.remakeWorktree, async ({ agent, operationId }) =>
    (await archives.remake(agent, operationId)).describe(),
  );
  commands.handle(contract.listLosses, ({ agent }) => removal.losses(roster.find(agent)));

  // The agent may be an archived one.
  commands.handle(readDetail, ({ agent, seq }) => ({
    text: transcripts.detail(archives.recordOf(agent).id, seq) ?? '',
  }));

  commands.handle(
    removeAgent,
    ({ agent, confirmed, needsTeardown = !confirmed, losses, erase, operationId }, actor) => {
      // A parent may interrupt its child's work. Only the user confirms a loss.
      const consent: Consent =
        actor.kind === 'agent'
          ? { mayInterrupt: confirmed, losses: 'provided', needsTeardown: true }
          : { ...consentOf(confirmed), needsTeardown, erase, ...(confirmed && losses && { losses }) };
      return removal.remove(agent, consent, operationId).finally(indexPruned);
    },
  );

  commands.handle(removeWorkspace, async ({ workspaceId, confirmed }) => {
    const agents = roster.all().filter(({ record }) => record.workspaceId === workspaceId);
    const names = agents.flatMap(({ record }) => (record.mirror ? [] : record.name));
    if (names.length > 0)
      throw new MusterError(
        'invalid',
        `${workspaces.get(workspaceId).name} still has agents; first remove ${names.join(', ')}.`,
      );
    const archived = archives.list().filter((archive) => archive.workspaceId === workspaceId);
    if (archived.length > 0 && !confirmed)
      throw new MusterError(
        'needs-confirmation',
        `The archives of ${listed(archived.map(({ name }) => name))} would be deleted with it, with their transcripts and their work.`,
      );
    for (const { id } of archived) await archives.delete(id);
    await checkWorktrees.discardAll(workspaceId);
    await Promise.all(agents.map((mirror) => roster.remove(mirror)));
    workspaces.remove(workspaceId);
  });
}
