import * as contract from '../../../shared/contract/grants/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import { AllowedCommands } from './allowed-commands';
import { ShellFolders } from './shell-folders';

interface Deps {
  agents: Agents;
  commands: Dispatcher;
  store: Store;
  workspaces: Workspaces;
}

export function registerGrants({ agents, commands, store, workspaces }: Deps): void {
  const shells = new ShellFolders(agents);
  const allowed = new AllowedCommands(agents, store, shells);

  agents.addHooks({
    onChange: (agent, change) => shells.follow(agent, change),
    reviewRequest: (agent, request) => allowed.coverageOf(agent, request),
    prepareGrant: (agent, request, patterns) => allowed.prepare(agent, request, patterns),
  });

  commands.handle(contract.list, () => store.grants.list());
  commands.handle(contract.add, ({ workspaceId, pattern }) => allowed.add(workspaces.get(workspaceId).id, pattern));
  commands.handle(contract.revoke, (grant) => {
    allowed.revoke(grant);
    return store.grants.list();
  });
}
