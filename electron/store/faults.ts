import { MusterError } from '../../shared/contract/errors';

/** SQLITE_CORRUPT and SQLITE_NOTADB. */
const DAMAGED = [11, 26];
/** SQLITE_BUSY, SQLITE_LOCKED and SQLITE_PROTOCOL. */
const BUSY = [5, 6, 15];
const UNWRITABLE = {
  7: 'there is no memory left',
  8: 'it is read-only',
  10: 'the disk is full or failing',
  13: 'the disk is full',
  14: 'its folder is full or read-only',
};

const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export const isBusy = (error: unknown): boolean => BUSY.includes(codeOf(error));

export const damaged = (path: string): MusterError => new MusterError('damaged', `The database ${path} is damaged.`);

/** The fault of the file or the disk that an error of SQLite's stands for, if it is one. */
export function storageFault(error: unknown, path: string): MusterError | undefined {
  const code = codeOf(error);
  if (DAMAGED.includes(code)) return damaged(path);
  const cause = isBusy(error) ? 'another program holds it' : UNWRITABLE[code as keyof typeof UNWRITABLE];
  return cause ? new MusterError('unwritable', `Muster cannot write to ${path}: ${cause}.`) : undefined;
}
