import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { probeSchema, providerInfoSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof providersSnapshot> {}
}

export const providersSnapshot = snapshotPart({ providers: z.array(providerInfoSchema) }, { providers: [] });

/** The result is cached. `refresh` reads the login environment and runs the CLI again. */
export const probe = command('provider.probe', {
  input: z.strictObject({ provider: z.string(), refresh: z.boolean().default(false) }),
  output: probeSchema,
  access: { immediate: true },
});
