import { resume } from '../../../shared/contract/agents/commands';
import { getAddress, sendFailure } from '../../../shared/contract/jobs/commands';
import * as workspace from '../../../shared/contract/workspaces/commands';
import * as contract from '../../../shared/contract/worktrees/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Dispatcher } from '../../core/dispatcher';
import type { Checkout } from '../../git/checkout';
import { findFile } from '../../workspaces/open-file';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Moves } from './moves';
import type { Places } from './places';
import type { Scripts } from './scripts';
import type { SetupConfig } from './setup';
import type { Sharing } from './sharing';

interface Deps {
  commands: Dispatcher;
  roster: Roster;
  workspaces: Workspaces;
  places: Places;
  moves: Moves;
  sharing: Sharing;
  setup: SetupConfig;
  scripts: Scripts;
  checkoutOf(agent: Supervisor): Promise<Checkout | undefined>;
  /** Reads every agent's git status again, in the background. */
  refreshGitStatus(): void;
}

export function registerWorktreeCommands(deps: Deps): void {
  const { commands, roster, workspaces, places, moves, sharing, setup, scripts, checkoutOf, refreshGitStatus } = deps;
  const onAgent = agentHandlers(commands, roster);

  commands.handle(workspace.add, async ({ path, trust }) => {
    await moves.recognise(path);
    const added = await workspaces.add(path, trust);
    if (trust) await setup.confirmPresent(added.id);
    return added;
  });
  commands.handle(workspace.refresh, () => {
    refreshGitStatus();
    return workspaces.refresh();
  });
  commands.handle(workspace.locate, ({ workspaceId, path }) => moves.locate(workspaceId, path));
  commands.handle(workspace.lock, ({ workspaceId, isLocked }) => sharing.lock(workspaceId, isLocked));
  commands.handle(workspace.findFile, async ({ agent, path }) => {
    const found = roster.find(agent);
    const root = (await checkoutOf(found).catch(() => undefined))?.root;
    return { path: await findFile(path, [found.record.cwd, ...(root ? [root] : [])]) };
  });

  commands.handle(contract.listBranches, ({ workspaceId }) => places.branches(workspaceId));
  commands.handle(contract.readSetup, ({ workspaceId }) => setup.read(workspaceId));
  commands.handle(contract.confirmSetup, ({ workspaceId, digest }) => setup.confirm(workspaceId, digest));
  commands.handle(contract.writeSetup, ({ workspaceId }) => setup.writeSuggestion(workspaceId));

  commands.handle(getAddress, async ({ agent }) => ({ url: await scripts.address(roster.find(agent)) }));
  commands.handle(sendFailure, ({ agent, job, operationId }) =>
    scripts.sendFailure(roster.find(agent), job, operationId),
  );

  onAgent(resume, (agent, { skipSetup, ...input }) => {
    if (skipSetup) places.skipSetup(agent);
    return agent.resume(input);
  });
}
