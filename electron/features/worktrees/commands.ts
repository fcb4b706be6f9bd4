import { resume } from '../../../shared/contract/agents/commands';
import { getAddress } from '../../../shared/contract/jobs/commands';
import * as workspace from '../../../shared/contract/workspaces/commands';
import * as contract from '../../../shared/contract/worktrees/commands';
import { agentHandlers } from '../../agents/agent-handlers';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import { findFile } from '../../workspaces/open-file';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AgentFolders } from './agent-folders';
import type { WorktreePlanner } from './planner';
import type { WorktreePreparer } from './preparer';
import type { WorkspaceRelocator } from './relocator';
import type { Scripts } from './scripts';
import type { SetupConfig } from './setup';
import type { WriterLock } from './writer-lock';

interface Deps {
  commands: Dispatcher;
  agents: Agents;
  workspaces: Workspaces;
  folders: AgentFolders;
  planner: WorktreePlanner;
  preparer: WorktreePreparer;
  relocator: WorkspaceRelocator;
  writerLock: WriterLock;
  setup: SetupConfig;
  scripts: Scripts;
}

export function registerWorktreeCommands(deps: Deps): void {
  const { commands, agents, workspaces, folders, planner, preparer, relocator, writerLock, setup, scripts } = deps;
  const onAgent = agentHandlers(commands, agents);

  commands.handle(workspace.add, async ({ path, trust }) => {
    await relocator.recognise(path);
    const added = await workspaces.add(path, trust);
    if (trust) await setup.confirmCurrent(added.id);
    return added;
  });
  commands.handle(workspace.locate, ({ workspaceId, path }) => relocator.locate(workspaceId, path));
  commands.handle(workspace.lock, ({ workspaceId, isLocked }) => writerLock.setLocked(workspaceId, isLocked));
  commands.handle(workspace.findFile, async ({ agent, path }) => {
    const found = agents.find(agent);
    const root = (await folders.checkoutOf(found).catch(() => undefined))?.root;
    return { path: await findFile(path, [found.record.cwd, ...(root ? [root] : [])]) };
  });

  commands.handle(contract.listBranches, ({ workspaceId }) => planner.branches(workspaceId));
  commands.handle(contract.readSetup, ({ workspaceId }) => setup.read(workspaceId));
  commands.handle(contract.confirmSetup, ({ workspaceId, digest }) => setup.confirm(workspaceId, digest));
  commands.handle(contract.writeSetup, ({ workspaceId }) => setup.writeSuggestion(workspaceId));
  commands.handle(getAddress, async ({ agent }) => ({ url: await scripts.serverAddress(agents.find(agent)) }));

  onAgent(resume, (agent, { skipSetup, ...input }) => {
    if (skipSetup) preparer.skipSetup(agent);
    return agent.resume(input);
  });
}
