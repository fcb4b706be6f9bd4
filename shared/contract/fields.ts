// Input fields that several features use.
import { z } from 'zod';
import { FROM_USER } from './address';
import { MAX_MESSAGE_CHARS } from './limits';

const MAX_PATHS = 50_000;

const hasNoNul = (text: string): boolean => !text.includes('\0');
const NO_NUL = 'must not hold a NUL character';

export const noInput = z.strictObject({});

/** An agent's name or id. */
export const agentRef = z.string().min(1);
export const workspaceRef = z.string().min(1);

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

export const argumentSchema = z.string().max(100_000, 'must be at most 100,000 characters').refine(hasNoNul, NO_NUL);

export const absolutePathSchema = argumentSchema.regex(/^(\/|[A-Za-z]:[\\/])/, 'must be an absolute path');

/** A path from the root of a repository. */
export const repositoryPathSchema = z.string().min(1).max(4096).refine(hasNoNul, NO_NUL);
export const repositoryPathsSchema = z.array(repositoryPathSchema).max(MAX_PATHS);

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

/** The name of a channel, a role or an account. */
export const handleSchema = z
  .string('must be a name')
  .transform((name) => name.trim().replace(/^#/, '').normalize().toLowerCase())
  .pipe(
    z
      .string()
      .max(64, 'must be at most 64 characters')
      .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*$/u, 'must be one word of letters, digits and . _ -'),
  );

export const countSchema = z.number().int().nonnegative();

export const branchSchema = z
  .string()
  .max(255)
  .regex(/^[^-\s\0][^\s\0]*$/, 'must be the name of a branch');

export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/, 'must be a git object id');

export const commitMessageSchema = textSchema.refine(hasNoNul, NO_NUL);

/** The same id twice is one operation, also across a restart. */
export const operationId = z.string().min(1).max(128).optional();

/** An idempotency key: a caller that sends the same key twice gets one effect. */
export const keySchema = z.string().min(1).max(128);

/** True confirms whatever a file asks for. A list confirms only what the user was shown. */
export const confirmedSchema = z.union([z.boolean(), z.array(z.string())]).default(false);
