import * as contract from '../../../shared/contract/checkpoints/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import { coversFolder, type Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { BaseBranches } from '../worktrees/base-branches';
import type { Worktrees } from '../worktrees/worktrees';
import { AgentObjects } from './agent-objects';
import { BaseGuard } from './base-guard';
import { CheckpointBuilder } from './checkpoint-builder';
import { Checkpoints, runsOneCommand } from './checkpoints';
import { CheckpointHistory } from './history';
import { FileRewriter } from './rewriter';
import { Undo } from './undo';
import { UndoPlanner } from './undo-planner';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  lifetime: Lifetime;
  leases: Leases;
  operations: Operations;
  worktrees: Worktrees;
  checkouts: Checkouts;
  folders: AgentFolders;
  bases: BaseBranches;
}

interface CheckpointExports {
  checkpoints: Checkpoints;
  checkpointHistory: CheckpointHistory;
  agentObjects: AgentObjects;
  rewriter: FileRewriter;
  baseGuard: BaseGuard;
}

export function registerCheckpoints(deps: Deps): CheckpointExports {
  const { store, agents, commands, lifetime, leases, operations, worktrees, checkouts, folders, bases } = deps;
  const agentObjects = new AgentObjects(checkouts.store);
  const history = new CheckpointHistory(agents, agentObjects);
  const builder = new CheckpointBuilder({ worktrees, folders, bases, history });
  const checkpoints = new Checkpoints({ agents, lifetime, folders, history, builder });
  const rewriter = new FileRewriter({ folders, history, checkpoints });
  const baseGuard = new BaseGuard({ worktrees, bases });
  const planner = new UndoPlanner({ transcripts: store.transcripts, folders, history, builder, baseGuard });
  const undo = new Undo({ agents, operations, planner, rewriter });

  agents.addHooks({
    beforeLaunch: async (agent) => {
      const saving = checkpoints.saveBeforeTurn(agent);
      if (runsOneCommand(agent)) await saving;
    },
    beforeTurn: (agent) => checkpoints.saveBeforeTurn(agent),
    waitForTurnFiles: (agent) => checkpoints.waitUntilRead(agent),
    waitForTurnStored: (agent) => checkpoints.waitUntilStored(agent),
    onCommitted: (agent, committed) => checkpoints.onCommitted(agent, committed),
  });
  leases.onChange((keys) => {
    for (const agent of agents.all()) if (coversFolder(keys, agent.record.cwd)) checkpoints.discardPreTurn(agent);
  });

  commands.handle(contract.preview, async ({ agent, direction, ...selection }) => {
    const found = agents.find(agent);
    await found.turnSaved();
    return (await planner.plan(found, direction, selection)).preview;
  });
  commands.handle(contract.undo, (input) => undo.start('undo', input));
  commands.handle(contract.redo, (input) => undo.start('redo', input));

  return { checkpoints, checkpointHistory: history, agentObjects, rewriter, baseGuard };
}
