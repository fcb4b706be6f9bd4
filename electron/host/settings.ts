import { z } from 'zod';
import { MusterError } from '../../shared/contract/errors';
import * as contract from '../../shared/contract/settings/commands';
import type { AcpAgent } from '../../shared/contract/settings/schemas';
import type { Agents } from '../agents/agents';
import type { Dispatcher } from '../core/dispatcher';
import type { EventBus } from '../core/events';
import type { PreferenceStore } from '../core/preferences';
import type { Snapshot } from '../core/snapshot';
import type { InstalledClis } from '../providers/installed';
import type { Registry } from '../providers/registry';
import type { Store } from '../store/store';

const tabSchema = z.object({ kind: z.string(), id: z.string() });

/** The window cannot draw itself from a layout of another shape. */
const layoutSchema = z.looseObject({
  panes: z.array(z.object({ id: z.number(), tabs: z.array(tabSchema), active: tabSchema })),
  focusedPane: z.number(),
  recent: z.array(tabSchema),
});

interface Deps {
  commands: Dispatcher;
  events: EventBus;
  snapshot: Snapshot;
  store: Store;
  preferences: PreferenceStore;
  providers: Registry;
  installed: InstalledClis;
  agents: Agents;
}

export function registerSettingsCommands(deps: Deps): void {
  const { commands, events, snapshot, store, preferences, providers, installed, agents } = deps;
  const viewState = store.table({ table: 'view_state', schema: z.unknown(), subject: 'the view state' });

  const layouts = store.table({ table: 'view_state', schema: layoutSchema, subject: 'the view state' });

  const replaceAcpAgents = (wanted: AcpAgent[]): void => {
    const inUse = agents.all().map(({ record }) => record.provider);
    const needed = preferences.current.acpAgents.find(
      ({ id }) => inUse.includes(id) && !wanted.some((kept) => kept.id === id),
    );
    if (needed) throw new MusterError('invalid', `Agents still use ${needed.id}; remove them first.`);
    providers.setAcpAgents(wanted);
  };

  snapshot.add(contract.settingsSnapshot, () => ({
    preferences: preferences.current,
    ui: { ...Object.fromEntries(viewState.entries()), layout: layouts.get('layout') },
  }));

  commands.handle(contract.setPreferences, (wanted) => {
    if (wanted.acpAgents) replaceAcpAgents(wanted.acpAgents);
    preferences.set(wanted);
    if (wanted.programs) installed.forget();
    events.publish({
      type: 'preferences',
      preferences: preferences.current,
      providers: providers.all.map(({ info }) => info),
    });
    return preferences.current;
  });
  commands.handle(contract.saveViewState, ({ key, value }) => viewState.set(key, value));
}
