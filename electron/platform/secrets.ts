import { hash, randomBytes } from 'node:crypto';

export const newSecret = (): string => randomBytes(32).toString('base64url');

/** Secrets are stored and looked up by this, so that the time of a look-up tells nothing of them. */
export const hashSecret = (secret: string): string => hash('sha256', secret);
