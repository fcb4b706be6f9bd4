import type { Dispatcher } from '../core/dispatcher';
import type { Doctor } from '../core/doctor';
import type { EventBus } from '../core/events';
import type { Lifetime } from '../core/lifetime';
import type { PreferenceStore } from '../core/preferences';
import type { Sessions } from '../core/sessions';
import type { Environment } from '../platform/spawn';
import type { Agents } from './agents';
import { registerAgentCommands } from './commands';
import { type AgentLayerDeps, createAgentLayer } from './create';
import type { Launcher } from './launcher';
import type { Roster } from './roster';
import { Sleeper } from './sleeper';

interface Deps extends Omit<AgentLayerDeps, 'publish'> {
  commands: Dispatcher;
  doctor: Doctor;
  events: EventBus;
  lifetime: Lifetime;
  preferences: PreferenceStore;
  sessions: Sessions;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

/** `agents` and `launcher` are for features. `roster` is for the host, which loads and recovers it. */
export function registerAgents(deps: Deps): { agents: Agents; launcher: Launcher; roster: Roster } {
  const { commands, doctor, events, lifetime, preferences, sessions, store, log, env } = deps;
  const { roster, launcher, hooks, variables } = createAgentLayer({ ...deps, publish: events.publish });
  const sleeper = new Sleeper({ agents: () => roster.all(), limits: () => preferences.current, log });

  registerAgentCommands({ commands, roster, launcher, hooks, store, env });
  doctor.add(() => roster.all().map(({ record: { name, problem } }) => problem && `${name}: ${problem.message}`));
  events.on(['agent', 'preferences'], () => sleeper.checkSoon());
  sleeper.setShown(sessions.shownAgentIds());
  lifetime.onClose(sessions.onChange(() => sleeper.setShown(sessions.shownAgentIds())));
  lifetime.afterRecovery(() =>
    variables.sealStored(
      roster.all().map((agent) => agent.store),
      roster.archived,
    ),
  );
  lifetime.onClose(() => {
    for (const part of [sleeper, ...roster.all()]) part.dispose();
  });
  return { agents: roster, launcher, roster };
}
