import { remove as removeAgent } from '../../../shared/contract/agents/commands';
import { readDetail } from '../../../shared/contract/agents/view-commands';
import * as contract from '../../../shared/contract/archives/commands';
import * as workspace from '../../../shared/contract/workspaces/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Jobs } from '../../jobs/jobs';
import type { Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Checkpoints } from '../checkpoints/checkpoints';
import type { Checks } from '../checks/checks';
import type { WorktreeArchiver } from '../worktrees/archiver';
import { defineFileOperation } from '../worktrees/operation';
import type { WorktreeRebuilder } from '../worktrees/rebuilder';
import type { Scripts } from '../worktrees/scripts';
import type { WorkingCopies } from '../worktrees/working-copy';
import { Archives } from './archives';
import type { Consent } from './consent';
import { consentOf } from './consent';
import { recordOf } from './record-of';
import { remakeOperation } from './remake';
import { Removal } from './removal';
import { removeWorkspace } from './remove-workspace';
import { defineRestore } from './restore';
import { Teardown } from './teardown';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  workspaces: Workspaces;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  jobs: Jobs;
  leases: Leases;
  operations: Operations;
  workingCopies: WorkingCopies;
  scripts: Scripts;
  archiver: WorktreeArchiver;
  rebuilder: WorktreeRebuilder;
  checkpoints: Checkpoints;
  checks: Checks;
}

export function registerArchives(deps: Deps): { removal: Removal; archives: Archives } {
  const { store, agents, launcher, workspaces, commands, events, lifetime, jobs, leases, operations } = deps;
  const { workingCopies, scripts, archiver, rebuilder, checkpoints, checks } = deps;
  const archives = new Archives({ agents, events, leases, operations, archiver, objects: checkpoints.objects });
  const teardown = new Teardown({ lifetime, jobs, scripts, archiver });
  const removal = new Removal({ agents, jobs, operations, workingCopies, archiver, checkpoints, teardown });
  const restore = defineRestore({ db: store.db, agents, launcher, operations, archiver, rebuilder });
  const remake = defineFileOperation(operations, workingCopies, remakeOperation(jobs, rebuilder));

  agents.addHooks({ waitUntilLaunchable: (agent, signal) => removal.waitForOutcome(agent, signal) });

  commands.handle(contract.list, () => archives.list());
  commands.handle(contract.restore, async ({ archive, operationId }) =>
    agents.find(await restore(archive, operationId)).describe(),
  );
  commands.handle(contract.deleteArchive, ({ archive }) => archives.delete(archive));
  commands.handle(contract.remakeWorktree, async (input) => agents.find(await remake(input)).describe());
  commands.handle(contract.listLosses, ({ agent }) => archiver.losses(workingCopies.find(agent)));
  commands.handle(workspace.remove, (input) =>
    removeWorkspace({ agents, workspaces, archiver, checks, archives, leases }, input),
  );

  // The agent may be an archived one.
  commands.handle(readDetail, ({ agent, seq }) => ({
    text: store.transcripts.detail(recordOf(agents, agent).id, seq) ?? '',
  }));

  commands.handle(removeAgent, (input, actor) => {
    const { agent, confirmed, needsTeardown = !confirmed, losses, erase, operationId } = input;
    // A parent may interrupt its child's work. Only the user confirms a loss.
    const consent: Consent =
      actor.kind === 'agent'
        ? { mayInterrupt: confirmed, losses: 'provided', needsTeardown: true }
        : { ...consentOf(confirmed, losses), needsTeardown, erase };
    return removal.remove(agent, consent, operationId);
  });

  return { removal, archives };
}
