import { z } from 'zod';
import { receiptSchema } from '../agents/turns';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, commitMessageSchema, operationId, workspaceRef } from '../fields';
import { SCRIPTS } from './constants';
import { checkConsentSchema, jobSchema, serverAddressSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    'check-consent': { workspaceId: string; isGiven: boolean };
  }
}

/** A job's id, or the start of it. */
const job = z.string().min(1).max(64);

/** Returns once `run` has started, or once another kind has ended. A check that has passed runs again only if `fresh`. */
export const start = command('job.start', {
  input: z.strictObject({ agent, kind: z.enum(SCRIPTS).exclude(['teardown']), fresh: z.boolean().default(false) }),
  output: jobSchema,
});

/** Newest first. */
export const list = command('job.list', {
  input: z.strictObject({ agent: agent.optional() }),
  output: z.array(jobSchema),
});

export const readOutput = command('job.output', {
  input: z.strictObject({ job }),
  output: jobSchema.extend({ text: z.string() }),
});

export const stop = command('job.stop', { input: z.strictObject({ job }), output: jobSchema });

/** The servers of the run command and of a sandboxed agent's own commands. `url` is that of the first. */
export const getAddress = command('job.address', {
  input: z.strictObject({ agent }),
  output: z.object({ url: z.string(), servers: z.array(serverAddressSchema) }),
});

/** Sends the agent the output of a job that failed: this one, or else its last. */
export const sendFailure = command('job.send', {
  input: z.strictObject({ agent, operationId, job: job.optional() }),
  output: receiptSchema,
});

export const readConsent = command('check.consent', {
  input: z.strictObject({ workspaceId: workspaceRef }),
  output: checkConsentSchema,
});

export const setConsent = command('check.setConsent', {
  input: z.strictObject({ workspaceId: workspaceRef, isGiven: z.boolean() }),
  output: checkConsentSchema,
});

export const cancelOperation = command('operation.cancel', {
  input: z.strictObject({ agent, id: z.string().optional() }),
  output: z.null(),
});

export const dismissOperation = command('operation.dismiss', {
  input: z.strictObject({ agent, id: z.string() }),
  output: z.null(),
});

/** Retries a failed landing, update or push, on the same files. */
export const retryOperation = command('operation.retry', {
  input: z.strictObject({
    agent,
    id: z.string(),
    operationId,
    skipCheck: z.boolean().optional(),
    confirmed: z.boolean().optional(),
    noVerify: z.boolean().optional(),
    message: commitMessageSchema.optional(),
  }),
  output: z.null(),
});
