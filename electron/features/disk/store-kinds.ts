// What is in the snapshot store: checkpoints, archives, and the objects that neither needs.
import { readdir } from 'node:fs/promises';
import { rescuedText } from '../../../shared/format/disk-wording';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { ArchivedAgent } from '../../agents/archived';
import type { DiskItem, DiskKind } from '../../core/disk-kinds';
import type { Checkouts } from '../../git/checkouts';
import { diskSizes } from '../../platform/disk-sizes';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Archives } from '../archives/archives';
import type { Sweeper } from '../maintenance/sweeper';
import type { WorktreeArchiver } from '../worktrees/archiver';
import type { Worktrees } from '../worktrees/worktrees';

export interface StoreKindDeps {
  store: Store;
  agents: Agents;
  workspaces: Workspaces;
  worktrees: Worktrees;
  checkouts: Checkouts;
  archiver: WorktreeArchiver;
  archives: Archives;
  sweeper: Sweeper;
}

const MAX_NAMED_FILES = 20;
const MIN_SWEPT_BYTES = 1_000_000;
const UNUSED = 'unused';
/** An agent's own kept files can have folders whose names start so, with copies of what its teardown wrote. */
const TEARDOWN_COPIES = 'teardown-';

/** By the id of a workspace or of an archived agent. What several have counts once, for a workspace or the newest. */
async function measureStore(deps: StoreKindDeps, signal: AbortSignal): Promise<Map<string, number>> {
  const { agents, workspaces, worktrees, checkouts, archiver } = deps;
  const inUse = [
    ...agents.all().map(({ record }) => record),
    ...worktrees.all().filter(({ isArchived }) => !isArchived),
  ];
  const holders = new Map<string, string[]>();
  for (const { id } of workspaces.list())
    holders.set(
      id,
      inUse.flatMap((each) => (each.workspaceId === id ? each.id : [])),
    );
  for (const { record } of agents.archived.all())
    holders.set(record.id, [record.id, archiver.worktreeOf(record)?.id ?? record.id]);
  const { folder } = checkouts.store;
  const sizes = await checkouts.store.measure(holders);
  const whole = (await diskSizes([folder], signal)).get(folder) ?? 0;
  return sizes.set(
    UNUSED,
    Math.max(
      0,
      sizes.values().reduce((rest, bytes) => rest - bytes, whole),
    ),
  );
}

async function lossesOf({ store, checkouts, archiver }: StoreKindDeps, { record }: ArchivedAgent): Promise<string[]> {
  const worktree = archiver.worktreeOf(record);
  const { base, snapshot } = (worktree?.isArchived && worktree.last) || {};
  const changed = base && snapshot && (await checkouts.store.changedPaths(base, snapshot.tree).catch(() => undefined));
  const work = changed
    ? changed.length > 0 && `its changes to ${listed(changed, MAX_NAMED_FILES)}`
    : snapshot && 'its work';
  const kept = await readdir(store.files.folderOf(record.id)).catch(() => []);
  const rescued = archiver.rescuedOf(record);
  return [
    record.kind === 'agent' && 'its transcript and checkpoints',
    work && `${work}, unless the branch ${worktree?.branch} or another has the same`,
    rescued && rescuedText(rescued),
    kept.some((name) => name.startsWith(TEARDOWN_COPIES)) && 'the files that appeared during its teardown',
  ].flatMap((loss) => loss || []);
}

/** The sweep comes last, so that a clean-up runs it after the archives have gone. */
export function storeKinds(deps: StoreKindDeps, signal: AbortSignal): DiskKind[] {
  const { store, agents, workspaces, checkouts, archiver, archives, sweeper } = deps;
  let measuring: Promise<Map<string, number>> | undefined;
  // All items are measured at the same time, and share one walk of the store.
  const sizeOf = (key: string) => async (): Promise<number> => {
    measuring ??= measureStore(deps, signal).finally(() => {
      measuring = undefined;
    });
    return (await measuring).get(key) ?? 0;
  };

  const listCheckpoints = (): DiskItem[] =>
    workspaces
      .list()
      .map(({ id }) => ({ id, workspaceId: id, name: 'Saved files, for undo', paths: [], measure: sizeOf(id) }));

  const listArchives = async (only?: string): Promise<DiskItem[]> => {
    const items: DiskItem[] = [];
    for (const archived of only ? [agents.archived.get(only) ?? []].flat() : agents.archived.all()) {
      const { id, workspaceId, name } = archived.record;
      const removal = {
        effect: 'Deletes the archive. Its space is free within about a day.',
        losses: await lossesOf(deps, archived),
        stamp: `${archived.at}`,
        isOptional: true,
        run: () => archives.delete(id),
      };
      const paths = [store.files.folderOf(id), archiver.rescuedOf(archived.record)?.folder ?? []].flat();
      items.push({ id, workspaceId, name, paths, measure: sizeOf(id), removal });
    }
    return items;
  };

  const listUnused = (): DiskItem[] => {
    const removal = {
      effect: 'Deletes those that nothing has needed for an hour, and packs the rest.',
      minBytes: MIN_SWEPT_BYTES,
      run: () => sweeper.sweepNow(),
    };
    const item = { id: UNUSED, name: 'Left by old checkpoints and archives', paths: [], measure: sizeOf(UNUSED) };
    return checkouts.store.exists ? [{ ...item, removal }] : [];
  };

  return [
    { id: 'checkpoints', label: 'Checkpoints', list: listCheckpoints },
    { id: 'archives', label: 'Archives', list: listArchives },
    { id: UNUSED, label: 'Unused git objects', list: listUnused },
  ];
}
