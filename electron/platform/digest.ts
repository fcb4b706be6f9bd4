import { createHash } from 'node:crypto';

/** The SHA-256 of a value's JSON. */
export const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');
