import { existsSync } from 'node:fs';
import type { DiskKinds } from '../../../core/disk-kinds';
import type { EventBus } from '../../../core/events';
import type { Lifetime } from '../../../core/lifetime';
import type { EnvironmentSource } from '../../../platform/folder-environment';
import type { Environment } from '../../../platform/spawn';
import type { Store } from '../../../store/store';
import type { Workspaces } from '../../../workspaces/workspaces';
import { Installs } from './installs';
import { SavedInstalls } from './saved-installs';

interface Deps {
  home: string;
  store: Store;
  workspaces: Workspaces;
  events: EventBus;
  lifetime: Lifetime;
  diskKinds: DiskKinds;
  env(source?: EnvironmentSource): Promise<Environment>;
}

export function registerInstalls({ home, store, workspaces, events, lifetime, diskKinds, env }: Deps): {
  installs: Installs;
} {
  const { trash } = store;
  const saved = new SavedInstalls({ home, trash, env, workspaceIds: () => workspaces.list().map(({ id }) => id) });
  lifetime.afterRecovery(() => saved.prune());
  events.on(['workspaces'], () => lifetime.inBackground(saved.prune()));
  diskKinds.add({
    id: 'installs',
    label: 'Saved installs',
    list: () =>
      workspaces.list().flatMap(({ id }) => {
        const folder = saved.folderOf(id);
        const removal = { effect: 'The next worktree installs its packages again.', run: () => trash.discard(folder) };
        return existsSync(folder)
          ? { id, workspaceId: id, name: 'node_modules for new worktrees', paths: [folder], removal }
          : [];
      }),
  });
  return { installs: new Installs({ saved, env }) };
}
