import { send, stop } from '../../../shared/contract/agents/commands';
import { MusterError } from '../../../shared/contract/errors';
import { mirror as openMirror } from '../../../shared/contract/history/commands';
import type { Agents } from '../../agents/agents';
import type { Launcher } from '../../agents/launcher';
import { agentNamedIn, type Interceptor, isCallOf } from '../../core/call';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Log } from '../../platform/log';
import type { Registry } from '../../providers/registry';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Accounts } from '../accounts/accounts';
import type { AccountEnvironments } from '../accounts/environments';
import type { OutsideSessions } from '../history/outside-sessions';
import { mirrorOf } from '../history/session-holders';
import type { SessionRoots } from '../history/session-roots';
import type { Notifications } from '../notifications/notifications';
import { MirrorActions } from './actions';
import { MirrorAdder } from './adder';
import { Mirrors } from './mirrors';
import { MirrorScanner } from './scanner';
import { mirrorSchema } from './state';

interface Deps {
  store: Store;
  agents: Agents;
  launcher: Launcher;
  providers: Registry;
  workspaces: Workspaces;
  preferences: PreferenceStore;
  accounts: Accounts;
  accountEnvironments: AccountEnvironments;
  notifications: Notifications;
  outsideSessions: OutsideSessions;
  sessionRoots: SessionRoots;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  log: Log;
}

/** Puts sessions that run in other terminals, in a trusted workspace, on the roster. */
export function registerMirrors(deps: Deps): void {
  const { store, agents, launcher, providers, workspaces, preferences, accounts, accountEnvironments } = deps;
  const { notifications, outsideSessions, sessionRoots, commands, events, lifetime, log } = deps;

  const slice = agents.slice('mirror', mirrorSchema);
  const mirrors = new Mirrors({ agents, slice, sessionRoots, store });
  const adder = new MirrorAdder({ agents, launcher, providers, workspaces, slice });
  const isEnabled = (): boolean => preferences.current.showMirrors && workspaces.list().some(({ trusted }) => trusted);
  const scanner = new MirrorScanner({ sessionRoots, adder, mirrors, isEnabled, log });

  agents.addHooks({
    status: (agent) => (mirrors.isStatusUnknown(agent) ? 'unknown' : undefined),
    describe(agent) {
      const state = slice.get(agent);
      if (!state) return undefined;
      const takesMessages = agent.provider.sessionFiles?.queueArguments !== undefined;
      return { mirror: { takesMessages, stale: state.stale, tabId: state.tabId }, pid: state.owner?.pid };
    },
    onRemoving: (agent) => mirrors.onRemoving(agent),
    onRemoved: (agent) => mirrors.onRemoved(agent),
  });
  // A shell tab gets the signals of a CLI that runs in it. The CLI's mirror notifies the user of the same turn.
  notifications.addVeto((tab) => {
    const isMirrored = mirrors.all().some(({ state }) => state.owner && state.tabId === tab.record.id);
    if (isMirrored) tab.report({ type: 'read' });
    return isMirrored;
  });

  events.on(['workspaces', 'preferences'], () => scanner.rescanSoon());
  accounts.onSaved(() => scanner.rescanSoon());
  lifetime.afterRecovery(() => scanner.rescanSoon());
  lifetime.onClose(() => {
    scanner.dispose();
    mirrors.dispose();
  });

  commands.handle(openMirror, async ({ session: id }) => {
    await workspaces.admit((await outsideSessions.find(id)).cwd);
    await scanner.scanFor(id);
    const mirror = mirrorOf(agents, id);
    if (!mirror) throw new MusterError('not-running', `No process outside Muster has the session ${id} open.`);
    return mirror.describe();
  });
  commands.intercept(interceptor(agents, new MirrorActions({ slice, accountEnvironments, sessionRoots, scanner })));
}

/** A mirror's session belongs to another process. It takes only commands with `access.mirror`, and two work differently. */
function interceptor(agents: Agents, actions: MirrorActions): Interceptor {
  return (call, next) => {
    const name = agentNamedIn(call);
    const agent = name === undefined ? undefined : agents.named(name);
    if (agent?.record.kind !== 'mirror') return next();
    if (!call.command.access.mirror)
      throw new MusterError(
        'unsupported',
        `${agent.record.name} mirrors a session outside Muster; do that in its terminal, or adopt the session.`,
      );
    if (isCallOf(call, send)) return actions.send(agent, call.input);
    if (isCallOf(call, stop)) return actions.stop(agent, call.input.confirmed).then(() => agent.describe());
    return next();
  };
}
