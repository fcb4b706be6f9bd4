import * as contract from '../../../shared/contract/sandbox/commands';
import type { AgentServer } from '../../../shared/contract/sandbox/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { DiskKinds } from '../../core/disk-kinds';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Jobs } from '../../jobs/jobs';
import type { Log } from '../../platform/log';
import { hasProcFs } from '../../platform/processes';
import { isInside } from '../../platform/real-paths';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import { requirePrograms, statusOf } from '../../sandbox/availability';
import { sandboxFolder } from '../../sandbox/folder';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopies } from '../worktrees/working-copy';
import { requestFor } from './agent-sandbox';
import { rankServers } from './agent-servers';
import { AllowanceStore } from './allowance-store';
import { Allowing } from './allowing';
import { showAttachments } from './attachments';
import { ChangedPrograms } from './changed-programs';
import { pruneCaches, sandboxDiskKinds } from './disk';
import { HeldVariables } from './held-variables';
import { introduceSandbox } from './introduction';
import { ProjectSettings } from './project-settings';
import { RefusalFinder } from './refusal-finder';
import { isSandboxed, RefusalLog } from './refusal-log';
import { Sandboxes } from './sandboxes';
import { reportNewSettings } from './used-outside';

interface Deps {
  home: string;
  entriesDir: string;
  store: Store;
  log: Log;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  diskKinds: DiskKinds;
  agents: Agents;
  jobs: Jobs;
  workspaces: Workspaces;
  providers: Registry;
  installed: InstalledClis;
  workingCopies: WorkingCopies;
  setup: SetupConfig;
  relocator: WorkspaceRelocator;
  accountFolders(): string[];
}

export function registerSandbox(deps: Deps): { sandboxes: Sandboxes } {
  const { home, store, commands, events, lifetime, agents, workingCopies } = deps;
  const allowances = new AllowanceStore(store);
  const sandboxes = new Sandboxes({ ...deps, allowances });
  const refusals = new RefusalLog(agents, allowances);
  const finder = new RefusalFinder({ ...deps, refusals, closedPaths: (env) => sandboxes.closedPaths(env) });
  const allowing = new Allowing({ ...deps, sandboxes, allowances, refusals });

  const serversOf = (agent: AgentHandle): AgentServer[] | undefined =>
    hasProcFs ? rankServers(finder.serversOf(agent), workingCopies.of(agent).worktree?.port) : undefined;

  const workspacesIn = (root: string): string[] =>
    deps.workspaces.list().flatMap(({ path, trusted }) => (trusted && isInside(root, path) ? path : []));
  const held = new HeldVariables(home, agents, deps.installed);
  deps.installed.holdVariables((folder, login) => held.find(folder, login));
  const noteNewSettings = reportNewSettings(agents);
  const projectSettings = new ProjectSettings(agents);
  for (const each of [held, projectSettings]) deps.relocator.onMoving((from, to) => each.followMove(from, to));
  const programs = new ChangedPrograms(agents, lifetime);
  introduceSandbox(agents, workingCopies);
  agents.addHooks({
    async requireSandbox(provider) {
      requirePrograms(await sandboxes.availability());
      await deps.installed.requireSandboxVersion(provider);
    },
    async beforeLaunch(agent) {
      if (agent.record.settings.mode === 'sandbox') return;
      held.release(agent);
      projectSettings.release(agent);
    },
    async openSandbox(agent, launch) {
      const request = await requestFor(workingCopies.of(agent), launch, store.files, projectSettings);
      const inPlace = request.inner && [request.root, ...request.inner];
      if (inPlace) await held.hold(agent, [...inPlace, ...workspacesIn(request.root)]);
      if (inPlace) projectSettings.hold(agent, inPlace);
      const sandbox = await sandboxes.open(request);
      if (sandbox.project) await programs.onLaunch(agent, launch.env);
      agent.commit(() => {
        if (inPlace) noteNewSettings(agent, inPlace);
        if (sandbox.project && request.cli) projectSettings.noteLeftOut(agent, sandbox.project, request.cli);
        refusals.onLaunch(agent, allowances.of(agent.record.workspaceId));
        finder.onLaunch(agent, sandbox, launch.env);
      });
      return sandbox;
    },
    showAttachments: ({ record: { id, settings } }, paths) =>
      settings.mode === 'sandbox' ? showAttachments({ home, files: store.files }, id, paths) : undefined,
    explainFailedLaunch: (agent, output) => finder.explainFailedLaunch(agent, output),
    onChange(agent, change) {
      if (!isSandboxed(agent)) return;
      if (change.type === 'row') finder.onRow(agent, change.body, change.detail);
      if (change.type === 'turn-started') refusals.onTurnStarted(agent);
      if (change.type !== 'stopped') return;
      finder.onStopped(agent, change.failure?.message);
      programs.stopFollowing(agent.record.id);
    },
    describe(agent) {
      if (agent.record.settings.mode !== 'sandbox') return undefined;
      const open = refusals.of(agent).filter(({ state }) => state === 'open');
      return { sandbox: { refusals: open.length, servers: serversOf(agent) } };
    },
    onRemoved({ record }) {
      for (const each of [finder, programs]) each.stopFollowing(record.id);
      store.trash.discard(sandboxFolder(home, record.id).path);
    },
  });

  lifetime.afterRecovery(() => {
    for (const agent of agents.all()) for (const each of [finder, programs]) each.follow(agent);
    allowing.apply();
    pruneCaches({ ...deps, sandboxes });
  });
  lifetime.onClose(() => finder.close());
  events.on(['workspaces'], () => pruneCaches({ ...deps, sandboxes }));
  for (const kind of sandboxDiskKinds({ ...deps, sandboxes })) deps.diskKinds.add(kind);

  commands.handle(contract.status, async () => statusOf(await sandboxes.availability()));
  commands.handle(contract.refusals, ({ agent }) => refusals.of(agents.find(agent)));
  commands.handle(contract.list, () => allowing.list());
  commands.handle(contract.allow, ({ workspaceId, ...wanted }) => allowing.allow(workspaceId, wanted));
  commands.handle(contract.revoke, ({ workspaceId, ...named }) => allowing.revoke(workspaceId, named));
  return { sandboxes };
}
