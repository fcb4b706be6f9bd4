import type { CommandParams } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import { DEFAULT_PREFERENCES } from '../../shared/contract/settings/preferences';
import type { Preferences } from '../../shared/contract/settings/schemas';
import type { Registry } from '../providers/registry';
import type { Store } from '../store/store';

/** The user's preferences. Only what they changed is stored, so the rest follows each release's defaults. */
export class PreferenceStore {
  current: Preferences;
  private readonly store: Store;
  private readonly registry: Registry;

  constructor(store: Store, registry: Registry) {
    this.store = store;
    this.registry = registry;
    this.current = { ...DEFAULT_PREFERENCES, ...store.values('preferences') };
    registry.setAcpAgents(this.current.acpAgents);
  }

  set(wanted: CommandParams<'preferences.set'>, providersInUse: string[]): void {
    const changes = Object.entries(wanted).filter(([, value]) => value !== undefined);
    const next = { ...this.current, ...Object.fromEntries(changes) } as Preferences;
    const needed = this.current.acpAgents.find(
      ({ id }) => providersInUse.includes(id) && !next.acpAgents.some((kept) => kept.id === id),
    );
    if (needed) throw new MusterError('invalid', `Agents still use ${needed.id}; remove them first.`);
    if (wanted.acpAgents) this.registry.setAcpAgents(next.acpAgents);
    this.store.db.transaction(() => {
      for (const [key, value] of changes) this.store.saveValue('preferences', key, value);
    });
    this.current = next;
  }
}
