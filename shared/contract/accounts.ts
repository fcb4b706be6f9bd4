// Accounts, what they have used, and moving work from one to another.
import { z } from 'zod';
import type { Agent } from './agent';
import { absolutePathSchema, agentSchema as agent, textSchema, tokenSchema } from './settings';
import { handleSchema } from './team-commands';

export const ACCOUNT_KINDS = ['folder', 'key', 'endpoint'] as const;
export type AccountKind = (typeof ACCOUNT_KINDS)[number];

/** The CLI's own login, which needs no record. */
export const DEFAULT_ACCOUNT = 'default';

export const ACCOUNT_LABELS: Record<AccountKind | typeof DEFAULT_ACCOUNT, string> = {
  default: "The CLI's own login",
  folder: 'A separate login',
  key: 'An API key',
  endpoint: 'An endpoint',
};

export interface LimitWindow {
  /** Its length, or the provider's name for it. */
  name: string;
  usedPercent?: number;
  resetsAt?: number;
}

export interface Account {
  name: string;
  provider: string;
  kind: AccountKind | typeof DEFAULT_ACCOUNT;
  folder?: string;
  url?: string;
  model?: string;
  contextWindow?: number;
  maxOutput?: number;
  keyVariable?: string;
  isInKeychain?: boolean;
  /** As its provider last reported them. */
  limits?: { at: number; windows: LimitWindow[] };
}

export const GROUPINGS = ['agent', 'workspace', 'model', 'day'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface UsageGroup {
  name: string;
  turns: number;
  inputTokens: number;
  outputTokens: number;
  /** Of the turns whose cost is known. Null if there is none. */
  costUsd: number | null;
  unknownCostTurns: number;
}

const endpointSchema = z
  .url({ protocol: /^https?$/, error: 'must be an http or https address' })
  .max(2000)
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must not hold a name or a password');
const tokens = z.number().int().min(1).max(100_000_000);
const named = { provider: z.string(), name: handleSchema };

export const accountSchemas = {
  'account.list': z.strictObject({}),
  'account.add': z.strictObject({
    ...named,
    kind: z.enum(ACCOUNT_KINDS),
    /** Left out, it is a new one in Muster's data folder. */
    folder: absolutePathSchema.optional(),
    url: endpointSchema.optional(),
    model: tokenSchema.optional(),
    contextWindow: tokens.optional(),
    maxOutput: tokens.optional(),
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
    /** It takes the place of the account of this name, and keeps that one's key unless another is given. */
    replace: z.boolean().default(false),
    /** With `replace`, the old key or its variable is not kept. */
    clearKey: z.boolean().default(false),
  }),
  /** A login's folder is left where it is. */
  'account.remove': z.strictObject(named),
  /** Starts a shell that runs the CLI's own login. */
  'account.signIn': z.strictObject({ ...named, id: z.uuid().optional() }),
  'usage.report': z.strictObject({ by: z.enum(GROUPINGS), since: z.number().default(0) }),
  'agent.continueAtReset': z.strictObject({ agent, isOn: z.boolean() }),
  /** What a successor should know, from the transcript and the diff. */
  'agent.brief': z.strictObject({ agent }),
  'agent.handOver': z.strictObject({
    agent,
    provider: z.string().optional(),
    account: handleSchema.optional(),
    model: tokenSchema.optional(),
    brief: textSchema.optional(),
  }),
};

export interface AccountResults {
  'account.list': Account[];
  'account.add': Account;
  'account.remove': null;
  'account.signIn': Agent;
  'usage.report': UsageGroup[];
  'agent.continueAtReset': Agent;
  'agent.brief': { text: string };
  'agent.handOver': Agent;
}
