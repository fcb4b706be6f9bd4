import type { z } from 'zod';
import { DEFAULT_PREFERENCES } from '../../shared/contract/settings/preferences';
import { type Preferences, preferencesSchema } from '../../shared/contract/settings/schemas';
import { omitUndefined } from '../../shared/util/objects';
import type { Store } from '../store/store';
import type { Values } from '../store/values';

const KEYS = Object.keys(DEFAULT_PREFERENCES) as (keyof Preferences)[];

/** The user's preferences. Only what they changed is stored, so the rest follows each release's defaults. */
export class PreferenceStore {
  current: Preferences;
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
    const values = KEYS.map((key) => [key, this.tableFor(key).get(key) ?? DEFAULT_PREFERENCES[key]]);
    this.current = Object.fromEntries(values);
  }

  set(wanted: Partial<Preferences>): void {
    this.store.db.transaction(() => {
      for (const key of KEYS) if (wanted[key] !== undefined) this.tableFor(key).set(key, wanted[key]);
    });
    this.current = { ...this.current, ...omitUndefined(wanted) };
  }

  /** Each preference is parsed by itself, so that a bad one falls back to its default and the others still apply. */
  private tableFor(key: keyof Preferences): Values<unknown> {
    const schema: z.ZodType = preferencesSchema.shape[key];
    return this.store.table({ table: 'preferences', schema, subject: 'the preference' });
  }
}
