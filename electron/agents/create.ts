import type { Keychain } from '../platform/keychain';
import type { Workspaces } from '../workspaces/workspaces';
import { Hooks } from './hooks';
import { Launcher } from './launcher';
import { preflight } from './preflight';
import { Roster } from './roster';
import { Slices } from './slices';
import type { SupervisorDeps } from './supervisor';
import { Variables } from './variables';

export interface AgentLayerDeps extends Omit<SupervisorDeps, 'hooks' | 'slices' | 'prepare' | 'nameOf'> {
  workspaces: Workspaces;
  keychain?: Keychain;
}

export interface AgentLayer {
  roster: Roster;
  launcher: Launcher;
  hooks: Hooks;
  variables: Variables;
}

/** The roster is empty until `roster.load()`, so that features can define their slices first. */
export function createAgentLayer(deps: AgentLayerDeps): AgentLayer {
  const { home, keychain, store, providers, workspaces } = deps;
  const hooks = new Hooks();
  const slices = new Slices(store);
  const variables = new Variables(home, keychain);
  const prepare = preflight({ providers, workspaces, variables, hooks });
  const roster = new Roster(slices, { ...deps, hooks, prepare });
  const launcher = new Launcher({ roster, slices, hooks, prepare, providers, workspaces, variables, store });
  return { roster, launcher, hooks, variables };
}
