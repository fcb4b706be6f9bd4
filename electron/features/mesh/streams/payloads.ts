// The payloads in the mesh's streams. Unknown fields are ignored, so a later version can add some.
import { z } from 'zod';
import { FROM_USER, isUser } from '../../../../shared/contract/address';
import { handleSchema, nameSchema } from '../../../../shared/contract/fields';
import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';

/** The extra 100 characters are for the note at the end of a truncated text. */
const text = z.string().max(MAX_TEAM_TEXT_CHARS + 100);
export const id = z.string().regex(/^[\w-]{1,64}$/);
/** An agent of the sending host, or `user`. A guest needs none. */
const from = z.union([z.literal(FROM_USER), nameSchema]).default(FROM_USER);
const hops = z.number().int().min(0).max(1_000_000).default(1);
/** The keys of the repository that it belongs to. Without them it is for every workspace. */
export const repository = z.array(z.string().max(64)).max(16).optional();
const offer = { owner: z.string().max(64), offer: id };

/** Only the user's message has 0 hops, whatever an agent's host claims. */
export const agentHops = (claimed: number): number => Math.max(1, claimed);

export const hopsFrom = (sender: string, claimed: number): number => (isUser(sender) ? 0 : agentHops(claimed));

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
  /**
   * `returned` follows an attempt that gave no result, and `declined` comes before any attempt. `done` with `hasNoResult`
   * means that the holder's turn ended without a result.
   */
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
  /** A guest was invited. Only the space's owner can publish this. */
  invited: z.object({ id, role: handleSchema.optional() }),
  gone: z.object({ id, isRevoked: z.boolean().default(false) }),
};

export type PayloadKind = keyof typeof payloadSchemas;
export type Payload<Kind extends PayloadKind> = z.output<(typeof payloadSchemas)[Kind]>;
/** What a sender gives. */
export type PayloadInput<Kind extends PayloadKind> = Omit<z.input<(typeof payloadSchemas)[Kind]>, 'id'>;

/** The body of a `sealed` payload. */
export const decryptedSchema = z.looseObject({ kind: z.enum(['post', 'offer', 'result']) });
export type EncryptableKind = z.output<typeof decryptedSchema>['kind'];

/** The token under which each kind's subjects are grouped. */
export const SUBJECT_GROUPS: Record<PayloadKind, 'mail' | 'channel' | 'queue' | 'member'> = {
  message: 'mail',
  answer: 'mail',
  receipt: 'mail',
  post: 'channel',
  invited: 'member',
  gone: 'member',
  offer: 'queue',
  claim: 'queue',
  result: 'queue',
  cancel: 'queue',
  sealed: 'queue',
};

export interface Received<Kind extends PayloadKind> {
  /** The sender, from the subject. The server guarantees it. */
  peer: string;
  /** Its channel or its role. */
  handle: string;
  /** By the server's clock. */
  at: number;
  /** It was sent before this host joined the space. */
  isBeforeJoin: boolean;
  payload: Payload<Kind>;
}
