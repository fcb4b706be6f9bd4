import * as contract from '../../../shared/contract/disk/commands';
import type { DiskKinds } from '../../core/disk-kinds';
import type { Dispatcher } from '../../core/dispatcher';
import type { Lifetime } from '../../core/lifetime';
import type { Operations } from '../../jobs/operations';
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
  operations: Operations;
}

/** Shows what Muster keeps on disk, and cleans it up. Nothing is measured until someone asks. */
export function registerDisk(deps: Deps): void {
  const { commands, lifetime, workspaces, diskKinds, store, agents, operations } = deps;
  const closed = new AbortController();
  lifetime.onClose(() => closed.abort());
  for (const kind of [worktreeKind(deps), ...storeKinds(deps, closed.signal), ...dataKinds(deps)]) diskKinds.add(kind);

  const cleaner = new Cleaner(diskKinds, lifetime, store);
  const removalsEnded = (): Promise<unknown> => {
    const running = agents.all().flatMap(({ record }) => operations.runningFor(record.id));
    return Promise.all(running.filter(({ kind }) => kind === 'remove').map(({ id }) => operations.ended(id)));
  };
  lifetime.afterRecovery(() => cleaner.resume(removalsEnded));
  const inOrder = serial();
  commands.handle(contract.usage, ({ workspaceId }) =>
    inOrder(() => measureUsage(deps, workspaceId && workspaces.get(workspaceId).id, closed.signal)),
  );
  commands.handle(contract.clean, ({ ids }) => cleaner.clean(ids));
  commands.handle(contract.lastCleanUp, async ({ wait }) => ({ last: await cleaner.last(wait) }));
}
