import { hash, randomBytes } from 'node:crypto';

export const newSecret = (): string => randomBytes(32).toString('base64url');

/** Secrets are stored and looked up by their hash, so that the timing of a look-up reveals nothing about them. */
export const hashSecret = (secret: string): string => hash('sha256', secret);
