import { z } from 'zod';
import { FROM_USER } from './address';
import { MODES } from './agent';

const MAX_EXTRA_FOLDERS = 32;
export const MAX_MESSAGE_CHARS = 1_000_000;

/** An agent's name or id. */
export const agentSchema = z.string().min(1);

export const textSchema = z
  .string()
  .max(MAX_MESSAGE_CHARS, 'must be at most 1,000,000 characters')
  .refine((value) => value.trim() !== '', 'must not be empty');

/** A value that goes on a command line and cannot be read there as a flag. */
export const tokenSchema = z
  .string()
  .max(128, 'must be at most 128 characters')
  .regex(
    /^[A-Za-z0-9][\w.:/@+[\]-]*$/,
    'must start with a letter or digit and hold only letters, digits and . _ : / @ + - [ ]',
  );

const argumentSchema = z
  .string()
  .max(100_000, 'must be at most 100,000 characters')
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export const absolutePathSchema = argumentSchema.regex(/^(\/|[A-Za-z]:[\\/])/, 'must be an absolute path');

export const nameSchema = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(64, 'must be at most 64 characters')
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]*$/u,
    'must start with a letter or digit and hold only letters, digits, spaces and . _ -',
  )
  .refine((name) => name.toLowerCase() !== FROM_USER, 'must not be "user", which stands for the user');

/** How an agent is launched. Every launch and resume is computed from these. */
export const settingsShape = {
  mode: z.enum(MODES).default('ask'),
  model: tokenSchema.optional(),
  effort: tokenSchema.optional(),
  /** Left out, it is the CLI's own login. */
  account: z.string().trim().toLowerCase().max(64).optional(),
  addDirs: z
    .array(absolutePathSchema)
    .max(MAX_EXTRA_FOLDERS, `must be at most ${MAX_EXTRA_FOLDERS} folders`)
    .default([]),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'is not a variable name'), argumentSchema).default({}),
  /** Extra arguments for a CLI; for a provider with no modes, the command to run. */
  args: z.array(argumentSchema).max(256, 'must be at most 256 arguments').default([]),
  /** Keyed by the provider's `OptionField`s, and checked by the provider. */
  options: z.record(z.string(), z.string()).default({}),
  /** Standing instructions, from an agent file. */
  instructions: argumentSchema.optional(),
};

export type Settings = z.output<z.ZodObject<typeof settingsShape>> & {
  /** In a stored agent, `env` is empty and its variables are here, encrypted. */
  sealedEnv?: string;
};
