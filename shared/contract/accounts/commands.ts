// Accounts, their usage, and moving work from one to another.
import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import { absolutePathSchema, agentRef as agent, handleSchema, noInput, textSchema, tokenSchema } from '../fields';
import { ACCOUNT_KINDS, GROUPINGS } from './constants';
import { accountSchema, modelPriceSchema, priceSchema, usageGroupSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const endpointSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http or https address' })
  .max(2000)
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must not hold a name or a password');
const tokenCount = z.number().int().min(1).max(100_000_000);
const accountShape = { provider: z.string(), name: handleSchema };

export const list = command('account.list', { input: noInput, output: z.array(accountSchema) });

export const add = command('account.add', {
  input: z.strictObject({
    ...accountShape,
    kind: z.enum(ACCOUNT_KINDS),
    /** The default is a new folder in Muster's data folder. */
    folder: absolutePathSchema.optional(),
    url: endpointSchema.optional(),
    model: tokenSchema.optional(),
    contextWindow: tokenCount.optional(),
    maxOutput: tokenCount.optional(),
    key: z
      .string()
      .trim()
      .max(10_000)
      .regex(/^[!-~]+$/, 'must be one word of ASCII')
      .optional(),
    keyVariable: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable')
      .optional(),
    /** Replaces the account of this name, and keeps its key unless another is given. */
    replace: z.boolean().default(false),
    /** With `replace`, drops the old key or its variable. */
    clearKey: z.boolean().default(false),
  }),
  output: accountSchema,
});

/** A login's folder is left where it is. */
export const remove = command('account.remove', { input: z.strictObject(accountShape), output: z.null() });

/** Starts a shell that runs the CLI's own login. */
export const signIn = command('account.signIn', {
  input: z.strictObject({ ...accountShape, id: z.uuid().optional() }),
  output: agentSchema,
});

export const reportUsage = command('usage.report', {
  input: z.strictObject({ by: z.enum(GROUPINGS), since: z.number().default(0) }),
  output: z.array(usageGroupSchema),
});

/** As its provider names it, which need not suit a command line. */
const modelName = z.string().trim().min(1, 'must not be empty').max(300, 'must be at most 300 characters');

export const listPrices = command('price.list', { input: noInput, output: z.array(modelPriceSchema) });

/** It replaces the bundled price, for earlier turns too. A cost that a provider has reported stays. */
export const setPrice = command('price.set', {
  input: z.strictObject({ model: modelName, ...priceSchema.shape }),
  output: modelPriceSchema,
});

export const removePrice = command('price.remove', { input: z.strictObject({ model: modelName }), output: z.null() });

export const continueAtReset = command('agent.continueAtReset', {
  input: z.strictObject({ agent, isOn: z.boolean() }),
  output: agentSchema,
});

/** What an agent that takes over should know, from the transcript and the diff. */
export const getBrief = command('agent.brief', {
  input: z.strictObject({ agent }),
  output: z.object({ text: z.string() }),
  access: { mirror: true },
});

export const handOver = command('agent.handOver', {
  input: z.strictObject({
    agent,
    provider: z.string().optional(),
    account: handleSchema.optional(),
    model: tokenSchema.optional(),
    brief: textSchema.optional(),
  }),
  output: agentSchema,
});
