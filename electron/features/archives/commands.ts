import { remove as removeAgent } from '../../../shared/contract/agents/commands';
import { readDetail } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/archives/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Transcripts } from '../../store/transcripts';
import type { Archives } from './archives';
import { type Consent, consentOf } from './consent';
import { recordOf } from './record-of';
import type { Remake } from './remake';
import type { Removal } from './removal';
import type { RemovalGuard } from './removal-guard';
import type { Restore } from './restore';

interface Deps {
  commands: Dispatcher;
  agents: Agents;
  transcripts: Transcripts;
  archives: Archives;
  guard: RemovalGuard;
  removal: Removal;
  restore: Restore;
  remake: Remake;
}

export function registerArchiveCommands(deps: Deps): void {
  const { commands, agents, transcripts, archives, guard, removal, restore, remake } = deps;

  commands.handle(contract.list, () => archives.list());
  commands.handle(contract.restore, async ({ archive, operationId }) =>
    (await restore.start(archive, operationId)).describe(),
  );
  commands.handle(contract.deleteArchive, ({ archive }) => archives.delete(archive));
  commands.handle(contract.remakeWorktree, async ({ agent, operationId }) =>
    (await remake.start(agent, operationId)).describe(),
  );
  commands.handle(contract.listLosses, ({ agent }) => guard.losses(agents.find(agent)));

  // The agent may be an archived one.
  commands.handle(readDetail, ({ agent, seq }) => ({
    text: transcripts.detail(recordOf(agents, agent).id, seq) ?? '',
  }));

  commands.handle(removeAgent, (input, actor) => {
    const { agent, confirmed, needsTeardown = !confirmed, losses, erase, operationId } = input;
    // A parent may interrupt its child's work. Only the user confirms a loss.
    const consent: Consent =
      actor.kind === 'agent'
        ? { mayInterrupt: confirmed, losses: 'provided', needsTeardown: true }
        : { ...consentOf(confirmed), needsTeardown, erase, ...(confirmed && losses && { losses }) };
    return removal.remove(agent, consent, operationId);
  });
}
