import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef, operationId } from '../fields';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { type Finding, findingSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    radar: { findings: Finding[] };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof radarSnapshot> {}
}

export const radarSnapshot = snapshotPart({ findings: z.array(findingSchema) }, { findings: [] });

/** Checks every folder again first. With `agent`, it checks and reports only that agent's. */
export const list = command('radar.list', {
  input: z.strictObject({ agent: agentRef.optional() }),
  output: z.array(findingSchema),
  access: { agent: 'any' },
});

export const dismiss = command('radar.dismiss', { input: z.strictObject({ id: z.string() }), output: z.null() });

/** Sends the finding to the agents that it is about. */
export const tell = command('radar.tell', {
  input: z.strictObject({ id: z.string(), operationId }),
  output: z.null(),
});
