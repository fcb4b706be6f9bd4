import { z } from 'zod';
import { ACCOUNT_KINDS, DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import { type Account, accountSchema } from '../../../shared/contract/accounts/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { accountKey } from '../../store/limits';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';

/** This is a stored format. An account without its folder, key or address would launch with the CLI's own login. */
const storedAccountSchema = accountSchema
  .omit({ isInKeychain: true, limits: true })
  .extend({ kind: z.enum(ACCOUNT_KINDS), sealedKey: z.string().optional() })
  .refine(({ kind, folder, url, sealedKey, keyVariable }) =>
    Boolean({ folder, key: sealedKey || keyVariable, endpoint: url }[kind]),
  );
export type StoredAccount = z.infer<typeof storedAccountSchema>;

/** The accounts that the user has added. The CLI's own login, `default`, is not stored. */
export class AccountStore {
  private readonly store: Store;
  private readonly table: Values<StoredAccount>;

  constructor(store: Store) {
    this.store = store;
    this.table = store.table({ table: 'accounts', schema: storedAccountSchema, subject: 'the account' });
  }

  all(): StoredAccount[] {
    return this.table.entries().map(([, account]) => account);
  }

  get(provider: string, name: string): StoredAccount | undefined {
    return this.table.get(accountKey(provider, name));
  }

  /** Returns nothing for the CLI's own login, and throws for an account that is missing or cannot be read. */
  find(provider: string, name: string | undefined): StoredAccount | undefined {
    if (name === undefined || name === DEFAULT_ACCOUNT) return undefined;
    this.requireStored(provider, name);
    const account = this.get(provider, name);
    if (account) return account;
    throw new MusterError('unreadable', `Muster cannot read the account ${name} of ${provider}; add it again.`);
  }

  /** An account that cannot be read counts as stored. */
  requireStored(provider: string, name: string): void {
    if (this.table.has(accountKey(provider, name))) return;
    const others = this.all().flatMap((account) => (account.provider === provider ? account.name : []));
    const known = [DEFAULT_ACCOUNT, ...others].join(', ');
    throw new MusterError('not-found', `${provider} has no account named ${name}; it has ${known}.`);
  }

  save(account: StoredAccount): void {
    this.table.set(accountKey(account.provider, account.name), account);
  }

  delete(provider: string, name: string): void {
    const key = accountKey(provider, name);
    this.store.db.transaction(() => {
      this.table.delete(key);
      this.store.limits.delete(key);
    });
  }

  /** The account as clients see it: with its usage limits, and without its key. */
  describe({ sealedKey, ...account }: Account & { sealedKey?: string }): Account {
    const limits = this.store.limits.get(accountKey(account.provider, account.name));
    return { ...account, ...(sealedKey && { isInKeychain: true }), limits };
  }
}
