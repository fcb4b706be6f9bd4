// What sandboxes keep on disk.
import { join } from 'node:path';
import type { Agents } from '../../agents/agents';
import type { DiskItem, DiskKind } from '../../core/disk-kinds';
import type { Jobs } from '../../jobs/jobs';
import { namesIn } from '../../platform/file-tail';
import { sandboxesFolder, sandboxFolder } from '../../sandbox/folder';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import { workspaceOfSandbox } from './live-network';
import type { Sandboxes } from './sandboxes';

interface Deps {
  home: string;
  store: Store;
  agents: Agents;
  jobs: Jobs;
  workspaces: Workspaces;
  sandboxes: Sandboxes;
}

export function sandboxDiskKinds({ home, store: { trash }, agents, jobs, workspaces, sandboxes }: Deps): DiskKind[] {
  const isRunning = (id: string): boolean => !!agents.get(id)?.record.launch || jobs.get(id)?.state === 'running';

  const listCaches = (): DiskItem[] => {
    const running = namesIn(sandboxesFolder(home)).filter(isRunning);
    const inUse = running.map((id) => workspaceOfSandbox(sandboxFolder(home, id)));
    return workspaces.list().flatMap(({ id }) => {
      const folder = sandboxes.cachesOf(id);
      const removal = { effect: 'Packages are downloaded again when needed.', run: () => trash.discard(folder) };
      const item = { id, workspaceId: id, name: 'Downloads of sandboxed agents and checks', paths: [folder] };
      const hasDownloads = namesIn(folder).some((name) => namesIn(join(folder, name)).length > 0);
      return hasDownloads ? { ...item, removal: inUse.includes(id) ? undefined : removal } : [];
    });
  };

  const listTemps = (): DiskItem[] =>
    agents.all().flatMap(({ record: { id, name, workspaceId } }) => {
      const { temp } = sandboxFolder(home, id);
      const removal = { effect: `${name} finds /tmp empty.`, isOptional: true, run: () => trash.discard(temp) };
      const item = { id, workspaceId, name, paths: [temp], removal: isRunning(id) ? undefined : removal };
      return namesIn(temp).length > 0 ? item : [];
    });

  return [
    { id: 'sandbox-caches', label: 'Package caches', list: listCaches },
    { id: 'sandbox-temp', label: "Agents' temp folders", list: listTemps },
  ];
}

/** Deletes the caches of workspaces that have been removed. */
export function pruneCaches({ store, workspaces, sandboxes }: Pick<Deps, 'store' | 'workspaces' | 'sandboxes'>): void {
  const parent = sandboxes.cachesFolder;
  const known = workspaces.list().map(({ id }) => id);
  for (const id of namesIn(parent)) if (!known.includes(id)) store.trash.discard(join(parent, id));
}
