import { z } from 'zod';
import { type CommandName, command, type DeclaredIn } from '../command';
import { noInput } from '../fields';
import { snapshotPart, snapshotSchema } from '../snapshot';
import { type AccessSummary, accessSummarySchema, diagnosisSchema, type Halt, haltSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    /** Without a `halt` the host is working again. A new snapshot follows either way. */
    halt: { halt?: Halt };
    unreadable: { unreadable: string[] };
  }
}

declare module '../snapshot' {
  interface HostSnapshot {
    /** When this is set, the other fields are empty. */
    halt?: Halt;
    access: Partial<Record<CommandName, AccessSummary>>;
    unreadable: string[];
  }
}

export const hostSnapshot = snapshotPart(
  { halt: haltSchema.optional(), access: z.record(z.string(), accessSummarySchema) },
  { access: {} },
);

/** One sentence for each stored record that cannot be read, and was set aside. */
export const unreadableSnapshot = snapshotPart({ unreadable: z.array(z.string()) }, { unreadable: [] });

export const getSnapshot = command('host.snapshot', {
  input: noInput,
  output: snapshotSchema,
  access: { device: true, immediate: true },
});

export const doctor = command('host.doctor', { input: noInput, output: diagnosisSchema, access: { agent: 'any' } });

/** Sets a damaged database aside, and continues from the last backup or from an empty one. */
export const recover = command('host.recover', {
  input: z.strictObject({ from: z.enum(['backup', 'nothing']) }),
  output: z.object({ keptAt: z.string() }),
});

/** Versions, states and logs, with no secret, name or conversation. */
export const getDiagnostics = command('host.diagnostics', {
  input: noInput,
  output: z.record(z.string(), z.unknown()),
});

/** Replies first, then ends the host. */
export const quit = command('host.quit', {
  input: z.strictObject({ stopAgents: z.boolean().default(false) }),
  output: z.null(),
});
