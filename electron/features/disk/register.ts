import * as contract from '../../../shared/contract/disk/commands';
import type { DiskKinds } from '../../core/disk-kinds';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import { serial } from '../../platform/serial';
import { Cleaner } from './clean-up';
import { type DataKindDeps, dataKinds } from './data-kinds';
import { type StoreKindDeps, storeKinds } from './store-kinds';
import { measureUsage } from './usage';
import { type WorktreeKindDeps, worktreeKind } from './worktree-kind';

interface Deps extends WorktreeKindDeps, StoreKindDeps, DataKindDeps {
  commands: Dispatcher;
  lifetime: Lifetime;
  diskKinds: DiskKinds;
}

/** Shows what Muster keeps on disk, and cleans it up. Nothing is measured until someone asks. */
export function registerDisk(deps: Deps): void {
  const { commands, lifetime, workspaces, diskKinds } = deps;
  const closed = new AbortController();
  lifetime.onClose(() => closed.abort());
  for (const kind of [worktreeKind(deps), ...storeKinds(deps, closed.signal), ...dataKinds(deps)]) diskKinds.add(kind);

  const cleaner = new Cleaner(diskKinds, lifetime);
  const inOrder = serial();
  commands.handle(contract.usage, ({ workspaceId }) =>
    inOrder(() => measureUsage(deps, workspaceId && workspaces.get(workspaceId).id, closed.signal)),
  );
  commands.handle(contract.clean, ({ ids }) => cleaner.clean(ids));
}
