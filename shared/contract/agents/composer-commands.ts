// Messages that the agent has not received yet: the composer's draft, and the queue.
import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent, countSchema, textSchema } from '../fields';
import { MAX_IMAGE_BYTES, MAX_MESSAGE_CHARS } from '../limits';
import { offersSchema } from '../providers/schemas';
import { attachmentsSchema, messageIdSchema as id } from './inputs';
import { agentSchema, draftSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./composer-commands')> {}
}

declare module '../events' {
  interface HostEvents {
    /** Text that would have been lost, such as a closing terminal's draft, was added to the composer's draft. */
    'draft-carried': { agentId: string; text: string };
  }
}

const draftText = z.string().max(MAX_MESSAGE_CHARS, 'must be at most 1,000,000 characters');

/** The edit that this client last read or saved. If another client has changed it since, that text goes to the composer. */
const seenEdit = z.string().optional();

export const getOffers = command('agent.offers', {
  input: z.strictObject({ agent }),
  output: offersSchema,
  access: { device: true },
});

export const readDraft = command('composer.read', {
  input: z.strictObject({ agent }),
  output: z.object({
    draft: draftSchema,
    /** The user's last messages, newest first. */
    history: z.array(z.string()),
  }),
  access: { device: true, mirror: true, remote: true, immediate: true },
});

export const saveDraft = command('composer.save', {
  input: z.strictObject({
    agent,
    draft: z.strictObject({ text: draftText, attachments: attachmentsSchema }),
    /**
     * The versions of this client's draft that may be stored: the last that it read or saved, and any whose save is
     * unconfirmed. What other clients have added is kept. Without this, `draft` replaces everything.
     */
    replaces: z.array(draftSchema).optional(),
  }),
  output: z.null(),
  access: { device: true, mirror: true, remote: true, immediate: true },
});

/** Saves a pasted image as a file, for as long as the agent is kept. */
export const keepImage = command('composer.keepImage', {
  input: z.strictObject({
    agent,
    mediaType: z.string().max(100),
    base64: z.string().max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4, 'must be an image of at most 5 MB'),
  }),
  output: z.object({ path: z.string() }),
  access: { device: true, mirror: true, immediate: true },
});

export const findFiles = command('composer.findFiles', {
  input: z.strictObject({ agent, query: z.string().max(1000) }),
  output: z.array(z.string()),
  access: { device: true, mirror: true, remote: true, immediate: true },
});

export const readQueued = command('queue.read', {
  input: z.strictObject({ agent, id }),
  output: z.object({ text: z.string(), edit: z.string().optional() }),
  access: { device: true, peer: 'look' },
});

/** Holds the message back while the user edits it, and stores the edit so far. Without `text` it releases the message. */
export const holdQueued = command('queue.hold', {
  input: z.strictObject({ agent, id, text: draftText.optional(), seenEdit }),
  output: agentSchema,
  access: { device: true },
});

export const editQueued = command('queue.edit', {
  input: z.strictObject({ agent, id, text: textSchema, seenEdit }),
  output: agentSchema,
  access: { device: true },
});

/** `to` counts from the front of the queue. */
export const moveQueued = command('queue.move', {
  input: z.strictObject({ agent, id, to: countSchema }),
  output: agentSchema,
  access: { device: true },
});

/** Interrupts the turn, if there is one, and sends this message first. */
export const sendQueuedNow = command('queue.sendNow', {
  input: z.strictObject({ agent, id }),
  output: agentSchema,
  access: { device: true, peer: 'send' },
});

export const dropQueued = command('queue.drop', {
  input: z.strictObject({ agent, id }),
  output: agentSchema,
  access: { device: true, peer: 'send' },
});
