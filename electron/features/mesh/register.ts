import { agentsSnapshot } from '../../../shared/contract/agents/commands';
import type { TerminalOutput, TerminalView } from '../../../shared/contract/agents/terminal';
import { meshSnapshot } from '../../../shared/contract/mesh/commands';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import type { Dispatcher } from '../../core/dispatcher';
import type { Doctor } from '../../core/doctor';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Snapshot } from '../../core/snapshot';
import type { Checkouts } from '../../git/checkouts';
import type { Log } from '../../platform/log';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Committer } from '../landing/committer';
import type { RemoteMessages } from '../teams/messages/remote-messages';
import type { Policies } from '../teams/policies';
import type { MeshLink } from '../teams/remote-teams';
import type { RemoteTasks } from '../teams/tasks/remote-tasks';
import type { WorktreePlanner } from '../worktrees/planner';
import type { SetupConfig } from '../worktrees/setup';
import type { Worktrees } from '../worktrees/worktrees';
import { PeerAccess } from './access';
import { registerAgentCommands } from './agent-commands';
import { Authorizer } from './authorizer';
import { registerMeshCommands } from './commands';
import { Membership } from './membership';
import { createNode } from './node';
import { BranchImporter } from './remote/bring';
import { openRemoteTerminal } from './remote/terminal';
import { meshRouter } from './router';
import { NatsServer } from './server/nats-server';
import { Spaces } from './server/spaces';
import { MailStore } from './streams/mail-store';

interface MeshDeps {
  home: string;
  store: Store;
  log: Log;
  env(): Promise<Environment>;
  commands: Dispatcher;
  events: EventBus;
  snapshot: Snapshot;
  doctor: Doctor;
  lifetime: Lifetime;
  agents: Agents;
  launcher: Launcher;
  workspaces: Workspaces;
  policies: Policies;
  meshLink: MeshLink;
  remoteMessages: RemoteMessages;
  remoteTasks: RemoteTasks;
  checkouts: Checkouts;
  worktrees: Worktrees;
  planner: WorktreePlanner;
  setup: SetupConfig;
  committer: Committer;
  /** The web console's address, while it is on. */
  consoleAddress(): string | undefined;
  /** What a peer may do has changed. */
  onAccessChanged(): void;
}

/** What the host needs in order to show terminals across hosts. */
export interface MeshTerminals {
  /** Removes `@host` from an address if the host is this one. */
  localAddress(address: string): string;
  openRemoteTerminal(address: string, onOutput: (output: TerminalOutput) => void, isPartial: boolean): TerminalView;
  /**
   * Why the peer may not use the agent's terminal at this moment. A terminal goes through ssh, so it outlasts a lost
   * connection to the mesh, but not the peer's access or membership.
   */
  terminalRefusal(peer: string, agent: AgentHandle): string | undefined;
}

export function registerMesh(deps: MeshDeps): { mesh: MeshTerminals } {
  const { home, store, log, env, commands, events, snapshot, doctor, lifetime, agents, launcher, workspaces } = deps;
  const { checkouts, worktrees, planner, setup, committer, consoleAddress } = deps;
  const { policies, meshLink, remoteMessages, remoteTasks } = deps;

  const mail = new MailStore(store.db, store.records);
  const access = new PeerAccess(store, () => {
    membership.node?.announcer.onAccessChanged();
    deps.onAccessChanged();
    remoteTasks.dispatch();
  });
  const hostName = (): string | undefined => meshLink.current?.name;
  const authorizer = new Authorizer({ access, agents, workspaces, launcher, policies, hostName });
  const importer = new BranchImporter({ workspaces, checkouts, planner, setup, launcher });
  const server = new NatsServer(home, env);
  const spaces = new Spaces(server);
  const membership: Membership = new Membership({
    home,
    spaces,
    meshLink,
    createNode: (credentials) =>
      createNode(credentials, {
        store,
        log,
        commands,
        events,
        agents,
        workspaces,
        checkouts,
        access,
        authorizer,
        mail,
        importer,
        remoteMessages,
        remoteTasks,
      }),
  });

  commands.setRouter(meshRouter({ membership, authorizer, agents, policies }));
  registerMeshCommands({ commands, membership, server, spaces, access, mail, consoleAddress });
  registerAgentCommands({ commands, membership, agents, policies, worktrees, committer });
  snapshot.add(agentsSnapshot, () => ({ agents: [...agents.list(), ...(membership.node?.peers.agents() ?? [])] }));
  snapshot.add(meshSnapshot, () => ({ mesh: membership.node?.peers.view() }));
  doctor.add(() => [membership.problem ?? membership.node?.peers.view().problem]);
  events.onAny((event) => membership.node?.onEvent(event));
  lifetime.afterRecovery(() => membership.node?.connect());
  lifetime.onClose(() => membership.node?.close());

  const mesh: MeshTerminals = {
    localAddress: (address) => membership.localAddress(address),
    openRemoteTerminal(address, onOutput, isPartial) {
      const { peers, calls, whenReady } = membership.requireNode();
      return openRemoteTerminal({ peers, calls, whenReady, access, env }, address, onOutput, isPartial);
    },
    terminalRefusal: (peer, agent) =>
      membership.node?.peers.has(peer)
        ? authorizer.refusal(peer, 'attach', agent)
        : `${peer} is no longer in the mesh.`,
  };
  return { mesh };
}
