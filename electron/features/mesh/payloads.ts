// The messages in the mesh's streams. Unknown fields are ignored, so a later version can add some.

import { ECDH } from 'node:crypto';
import { z } from 'zod';
import { FROM_USER } from '../../../shared/contract/address';
import { handleSchema, nameSchema } from '../../../shared/contract/fields';
import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';

/** The extra 100 characters are for the note at the end of a truncated text. */
const text = z.string().max(MAX_TEAM_TEXT_CHARS + 100);
export const id = z.string().regex(/^[\w-]{1,64}$/);
/** An agent of the sending host, or `user`. A guest needs none. */
const from = z.union([z.literal(FROM_USER), nameSchema]).default(FROM_USER);
const hops = z.number().int().min(0).max(1_000_000).default(1);
/** The keys of the repository that it belongs to. Without them it is for every workspace. */
export const repository = z.array(z.string().max(64)).max(16).optional();
const offer = { owner: z.string().max(64), offer: id };

/** The curve of the keys with which hosts encrypt for each other. */
export const CURVE = 'prime256v1';

export function isPublicKey(text: string): boolean {
  try {
    return ECDH.convertKey(text, CURVE, 'base64').length > 0;
  } catch {
    return false;
  }
}

/** Only the user's message has 0 hops, whatever an agent's host claims. */
export const agentHops = (claimed: number): number => Math.max(1, claimed);

export const payloadSchemas = {
  /** `isAwaited`: a task waits for the answer, so the sender must also be told if there is none. */
  message: z.object({ id, from, to: z.string().max(128), text, hops, isAwaited: z.boolean().default(false) }),
  /** `isNote`: Muster's note that there will be no answer. */
  answer: z.object({ id, from, re: id, text, hops, isNote: z.boolean().default(false) }),
  receipt: z.object({
    id,
    re: id,
    state: z.enum(['queued', 'delivered', 'uncertain', 'failed', 'dropped']),
    reason: z.string().max(4000).optional(),
    code: z.enum(['forbidden', 'not-found', 'not-running', 'invalid']).optional().catch(undefined),
  }),
  /** With `re` it answers a mention, and with `isForAsker` only the one who asked should keep it. */
  post: z.object({
    id,
    from,
    text,
    hops,
    isAwaited: z.boolean().default(false),
    re: id.optional(),
    isForAsker: z.boolean().default(false),
    repository,
  }),
  offer: z.object({ id, from, text, hops, repository }),
  claim: z.object({ id, from, ...offer }),
  /** `returned` after an attempt that gave no result, and `declined` before any. `done` with `hasNoResult` means that the turn just ended. */
  result: z.object({
    id,
    from,
    ...offer,
    state: z.enum(['done', 'failed', 'returned', 'declined']),
    hasNoResult: z.boolean().default(false),
    text: text.default(''),
    hops,
  }),
  cancel: z.object({ id, offer: id }),
  /** A post, an offer or a result, with its `kind`, encrypted for the hosts in `keys`. */
  sealed: z.object({ id, publicKey: z.string(), keys: z.record(z.string(), z.string()), body: z.string() }),
  /** A guest was invited. Only the space's own key can publish this. */
  invited: z.object({ id, role: handleSchema.optional() }),
  gone: z.object({ id, isRevoked: z.boolean().default(false) }),
};

export type Kind = keyof typeof payloadSchemas;
export type Payload<Of extends Kind> = z.output<(typeof payloadSchemas)[Of]>;
export type Draft<Of extends Kind> = Omit<z.input<(typeof payloadSchemas)[Of]>, 'id'>;

export interface Arrival<Of extends Kind> {
  /** The server vouches for this. */
  peer: string;
  /** Its channel or its role. */
  handle: string;
  /** By the server's clock. */
  at: number;
  /** It is from before this host joined. */
  isPast: boolean;
  payload: Payload<Of>;
}
