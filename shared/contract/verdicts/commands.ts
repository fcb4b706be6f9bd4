import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, objectId, operationId, workspaceRef } from '../fields';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { type ReadyGroup, readyGroupSchema, togetherSchema, verdictSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    together: { readyGroups: ReadyGroup[] };
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof togetherSnapshot> {}
}

export const togetherSnapshot = snapshotPart({ readyGroups: z.array(readyGroupSchema) }, { readyGroups: [] });

const timeoutSeconds = z.number().min(0).max(2_000_000).optional();

/** Waits for the agent's turn to end, and for the verdict on its files as they are then. `fresh` runs the check again. */
export const check = command('verdict.check', {
  input: z.strictObject({ agent, fresh: z.boolean().default(false), timeoutSeconds }),
  output: verdictSchema,
});

/** Waits for the verdicts that are being made, and checks the ready agents merged together. */
export const checkTogether = command('verdict.together', {
  input: z.strictObject({ workspaceId: workspaceRef, timeoutSeconds }),
  output: togetherSchema,
});

/** Asks the agent to fix failing work, or to restore what suspect work has weakened. `tree` is that of the verdict. */
export const fix = command('verdict.fix', {
  input: z.strictObject({ agent, operationId, tree: objectId.optional() }),
  output: agentSchema,
});

export const setRepair = command('verdict.setRepair', {
  input: z.strictObject({ agent, isAutomatic: z.boolean() }),
  output: agentSchema,
});

/** Sets aside the question or the unfinished work of the turn that ended at `turnAt`, so that its files decide. */
export const dismiss = command('verdict.dismiss', {
  input: z.strictObject({ agent, turnAt: z.number() }),
  output: agentSchema,
  access: { device: true },
});
