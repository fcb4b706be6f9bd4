import * as contract from '../../shared/contract/workspaces/commands';
import type { Dispatcher } from '../core/dispatcher';
import type { Doctor } from '../core/doctor';
import type { EventBus } from '../core/events';
import type { Lifetime } from '../core/lifetime';
import type { PreferenceStore } from '../core/preferences';
import type { Snapshot } from '../core/snapshot';
import type { Environment } from '../platform/spawn';
import type { Store } from '../store/store';
import { openInEditor, previewImage } from './open-file';
import { Workspaces } from './workspaces';

interface Deps {
  commands: Dispatcher;
  snapshot: Snapshot;
  doctor: Doctor;
  events: EventBus;
  lifetime: Lifetime;
  store: Store;
  preferences: PreferenceStore;
  /** The environment of the user's login shell. */
  env(): Promise<Environment>;
}

export function registerWorkspaces(deps: Deps): { workspaces: Workspaces } {
  const { commands, snapshot, doctor, events, lifetime, store, preferences, env } = deps;
  const workspaces = new Workspaces(store, events.publish);
  void lifetime.inBackground(workspaces.refresh());
  snapshot.add(contract.workspacesSnapshot, () => ({ workspaces: workspaces.list() }));
  doctor.add(async () => (await workspaces.refresh()).map(({ problem }) => problem));

  commands.handle(contract.list, () => workspaces.refresh());
  commands.handle(contract.find, async ({ path }) => (await workspaces.admit(path)).workspace);
  commands.handle(contract.trust, ({ workspaceId }) => workspaces.change(workspaceId, { trusted: true }));
  commands.handle(contract.previewFile, async ({ path }) => ({ url: await previewImage(path) }));
  commands.handle(contract.editFile, async ({ path, line }) =>
    openInEditor(path, line, preferences.current.editor, await env()),
  );
  return { workspaces };
}
