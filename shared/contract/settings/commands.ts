import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import type { ProviderInfo } from '../providers/schemas';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { DEFAULT_PREFERENCES } from './preferences';
import { type Preferences, preferencesSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    /** The providers come too, because the user's ACP agents are among them. */
    preferences: { preferences: Preferences; providers: ProviderInfo[] };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof settingsSnapshot> {}
}

export const settingsSnapshot = snapshotPart(
  {
    preferences: preferencesSchema,
    /** Everything that `ui.save` has stored. */
    ui: z.record(z.string(), z.unknown()),
  },
  { preferences: DEFAULT_PREFERENCES, ui: {} },
);

export const setPreferences = command('preferences.set', {
  input: z.strictObject(preferencesSchema.shape).partial(),
  output: preferencesSchema,
});

/** Stores view state that comes back after a restart: tabs, layout, a form's last choices. */
export const saveViewState = command('ui.save', {
  input: z.strictObject({ key: z.string().min(1).max(64), value: z.json() }),
  output: z.null(),
  access: { immediate: true },
});
