import type { DiskGroup } from '../../../shared/contract/disk/schemas';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import { totalBytes } from '../../../shared/format/disk-wording';
import type { DiskItem, DiskKind, DiskKinds } from '../../core/disk-kinds';
import { diskSizes } from '../../platform/disk-sizes';
import type { Workspaces } from '../../workspaces/workspaces';
import { cleanUpOf } from './clean-up';

const SHARED = 'Shared by all workspaces';

const largestFirst = <Sized extends { bytes: number }>(all: Sized[]): Sized[] => all.sort((a, b) => b.bytes - a.bytes);

/** Workspaces whose folders have the same name are told apart by their paths. */
const nameAmong = (all: Workspace[], { id, name, path }: Workspace): string =>
  all.some((other) => other.name === name && other.id !== id) ? path : name;

/** Without `workspaceId`, of every workspace and of what belongs to none. */
export async function measureUsage(
  { diskKinds, workspaces }: { diskKinds: DiskKinds; workspaces: Workspaces },
  workspaceId: string | undefined,
  signal: AbortSignal,
): Promise<DiskGroup[]> {
  const listed: { kind: DiskKind; item: DiskItem }[] = [];
  for (const kind of diskKinds.all)
    for (const item of await kind.list())
      if (!workspaceId || item.workspaceId === workspaceId) listed.push({ kind, item });
  const [sizes, others] = await Promise.all([
    diskSizes(
      listed.flatMap(({ item }) => item.paths),
      signal,
    ),
    Promise.all(listed.map(({ item }) => item.measure?.() ?? 0)),
  ]);
  const measured = listed
    .map(({ kind, item }, at) => {
      const bytes = item.paths.reduce((total, path) => total + (sizes.get(path) ?? 0), others[at] ?? 0);
      return { kind, item, bytes };
    })
    .filter(({ item, bytes }) => bytes > 0 || item.removal);

  const known = new Map(workspaces.list().map((workspace) => [workspace.id, workspace]));
  const byWorkspace = Map.groupBy(measured, ({ item }) => known.get(item.workspaceId ?? ''));
  const groups = [...byWorkspace].map(([workspace, all]) => {
    const kinds = [...Map.groupBy(all, ({ kind }) => kind)].map(([kind, own]) => {
      const items = own.map(({ item, bytes }) => ({
        name: item.name,
        bytes,
        cleanUp: bytes >= (item.removal?.minBytes ?? 0) ? cleanUpOf(kind, item) : undefined,
      }));
      return { id: kind.id, label: kind.label, bytes: totalBytes(items), items: largestFirst(items) };
    });
    return {
      workspaceId: workspace?.id,
      name: workspace ? nameAmong([...known.values()], workspace) : SHARED,
      bytes: totalBytes(kinds),
      kinds: largestFirst(kinds),
    };
  });
  return largestFirst(groups).sort((a, b) => Number(!a.workspaceId) - Number(!b.workspaceId));
}
