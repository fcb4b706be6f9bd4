import { z } from 'zod';

/** What the caller of a removal has agreed to. It is stored with the operation. */
export const consentSchema = z.object({
  /** The agent may be stopped in the middle of its work. */
  mayInterrupt: z.boolean(),
  /** The paths that may be deleted for good. `provided` means none, with `allowsProvided`. */
  losses: z.union([z.enum(['any', 'provided']), z.array(z.string())]),
  /** What appeared during its setup and is unchanged may go too, once the files that cannot be made again are rescued. */
  allowsProvided: z.boolean().optional(),
  /** A teardown that fails stops the removal. */
  needsTeardown: z.boolean(),
  erase: z.boolean().optional(),
  /** The agent's files must be this tree, which is the head of its merged pull request. */
  merged: z.string().optional(),
});
export type Consent = z.infer<typeof consentSchema>;

/** Those of `paths` whose loss the user has not confirmed. */
export function unconfirmedPaths({ losses }: Consent, paths: string[]): string[] {
  if (losses === 'any') return [];
  return losses === 'provided' ? paths : [...new Set(paths).difference(new Set(losses))];
}

/** A confirmation covers the loss of `shownPaths`, or without them any loss. */
export const consentOf = (isConfirmed: boolean, shownPaths?: string[]): Consent => ({
  mayInterrupt: isConfirmed,
  losses: isConfirmed ? (shownPaths ?? 'any') : [],
  needsTeardown: !isConfirmed,
});
