import type { z } from 'zod';
import { MusterError } from './errors';

const FIELD_WORDS: Record<string, string> = { addDirs: 'extra folders', timeoutSeconds: 'timeout', cwd: 'folder' };

/** Parses input from outside, or throws an `invalid` error that names the first field at fault. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path
    .map((key, depth) => (depth === 0 && FIELD_WORDS[String(key)]) || String(key))
    .filter((key) => !/^\d+$/.test(key))
    .join('.');
  const reason = issue?.code === 'invalid_key' ? issue.issues[0]?.message : issue?.message;
  throw new MusterError('invalid', `${field ? `Invalid ${field}: ` : ''}${reason?.replace(/^Invalid \w+: /, '')}.`);
}
