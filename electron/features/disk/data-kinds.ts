import { join } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Agents } from '../../agents/agents';
import type { DiskItem, DiskKind } from '../../core/disk-kinds';
import { undeletableText } from '../../platform/trash';
import { databasePath, type Store } from '../../store/store';
import { indexPath } from '../history/protocol';

export interface DataKindDeps {
  home: string;
  store: Store;
  agents: Agents;
}

/** The rest of what grows in the data folder. */
export function dataKinds({ home, store: { files, trash }, agents }: DataKindDeps): DiskKind[] {
  const withLog = (database: string): string[] => [database, `${database}-wal`];
  const inHome = (...names: string[]): string[] => names.map((name) => join(home, name));
  const listData = (): DiskItem[] => [
    {
      id: 'database',
      name: 'Transcripts, with their backups',
      paths: [...withLog(databasePath(home)), ...inHome('backups')],
    },
    { id: 'index', name: 'The search index', paths: withLog(indexPath(home)) },
    { id: 'images', name: 'Images', paths: agents.all().map(({ record }) => files.folderOf(record.id)) },
    { id: 'logs', name: 'Logs and caches', paths: inHome('jobs', 'logs', 'journals', 'indexes', 'window') },
  ];

  const retry = async (): Promise<void> => {
    await trash.retry();
    const [path] = trash.undeletable();
    if (path) throw new MusterError('in-use', undeletableText(path));
  };
  const listTrash = (): DiskItem[] => {
    const stuck = trash.undeletable();
    const removal = { effect: 'Tries again to delete them.', run: retry };
    return [
      { id: 'deleting', name: 'Being deleted', paths: trash.contents().filter((path) => !stuck.includes(path)) },
      ...(stuck.length > 0 ? [{ id: 'stuck', name: 'Could not be deleted', paths: stuck, removal }] : []),
    ];
  };

  return [
    { id: 'data', label: "Muster's data", list: listData },
    { id: 'trash', label: 'Removed files', list: listTrash },
  ];
}
