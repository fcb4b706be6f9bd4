import { z } from 'zod';
import { DEFAULT_ACCOUNT } from '../../shared/contract/accounts/constants';
import { type LimitWindow, limitWindowSchema } from '../../shared/contract/accounts/schemas';
import type { Database } from './database';
import type { Records } from './records';
import { Values } from './values';

const MAX_WINDOWS = 10;

const schema = z.object({ at: z.number(), windows: z.array(limitWindowSchema) });

export const accountKey = (provider: string, name = DEFAULT_ACCOUNT): string => `${provider} ${name}`;

/** How much of each account's usage limits is used, as its agents last reported. The key is an `accountKey`. */
export class Limits extends Values<z.infer<typeof schema>> {
  constructor(db: Database, records: Records) {
    super(db, records, { table: 'account_limits', schema, subject: 'the usage limits of' });
  }

  /** The windows that are not named stay as they were. */
  add(key: string, reported: LimitWindow[], at: number): void {
    const windows = new Map([...(this.get(key)?.windows ?? []), ...reported].map((window) => [window.name, window]));
    this.set(key, { at, windows: [...windows.values()].slice(-MAX_WINDOWS) });
  }
}
