import * as contract from '../../../shared/contract/checkpoints/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Checkouts } from '../../git/checkouts';
import { coversFolder, type Leases } from '../../jobs/leases';
import type { Operations } from '../../jobs/operations';
import type { Store } from '../../store/store';
import { defineFileOperation } from '../worktrees/operation';
import type { WorkingCopies } from '../worktrees/working-copy';
import { AgentObjects } from './agent-objects';
import { Checkpoints, runsOneCommand } from './checkpoints';
import { CheckpointHistory } from './history';
import { undoOperation } from './undo';
import { UndoPlanner } from './undo-planner';

interface Deps {
  store: Store;
  agents: Agents;
  commands: Dispatcher;
  lifetime: Lifetime;
  leases: Leases;
  operations: Operations;
  checkouts: Checkouts;
  workingCopies: WorkingCopies;
}

export function registerCheckpoints(deps: Deps): { checkpoints: Checkpoints } {
  const { store, agents, commands, lifetime, leases, operations, checkouts, workingCopies } = deps;
  const objects = new AgentObjects(checkouts.store);
  const history = new CheckpointHistory(agents, objects);
  const checkpoints = new Checkpoints({ lifetime, workingCopies, history, objects });
  const planner = new UndoPlanner({ transcripts: store.transcripts, history });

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
    const copy = workingCopies.find(agent);
    await copy.agent.turnSaved();
    return (await planner.plan(copy, direction, selection)).preview;
  });
  commands.handle(
    contract.undo,
    defineFileOperation(operations, workingCopies, undoOperation('undo', planner, checkpoints)),
  );
  commands.handle(
    contract.redo,
    defineFileOperation(operations, workingCopies, undoOperation('redo', planner, checkpoints)),
  );

  return { checkpoints };
}
