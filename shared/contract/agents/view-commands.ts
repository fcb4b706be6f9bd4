// An agent's transcript and its terminal.
import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { agentRef as agent } from '../fields';
import { MAX_MESSAGE_CHARS, MAX_PAGE_ROWS } from '../limits';
import type { LiveDelta } from '../sessions/schemas';
import { sizeSchema, themeSchema } from './terminal';
import { type LiveText, liveTextSchema, type Row, rowPageSchema } from './transcript';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./view-commands')> {}
}

declare module '../events' {
  interface HostEvents {
    /** New rows, and new revisions of old ones. */
    /** With `changesLive`, the change to the live text follows at once, and a page draws both together. */
    rows: { agentId: string; rows: Row[]; changesLive?: boolean };
    /** All of the agent's text that is still arriving, and how it differs from the agent's last such event. */
    live: { agentId: string; live: LiveText[]; delta: LiveDelta };
  }
}

/** The last `limit` rows below `before`, or with `after` the first `limit` above it. */
export const readPage = command('transcript.page', {
  input: z.strictObject({
    agent,
    before: z.number().int().optional(),
    after: z.number().int().optional(),
    limit: z.number().int().min(0).max(MAX_PAGE_ROWS).default(200),
  }),
  output: rowPageSchema.extend({ live: z.array(liveTextSchema) }),
  access: { agent: 'readable', device: true, peer: 'look', mirror: true },
});

export const readDetail = command('transcript.detail', {
  input: z.strictObject({ agent, seq: z.number().int() }),
  output: z.object({ text: z.string() }),
  access: { agent: 'readable', device: true, peer: 'look', mirror: true },
});

export const readScreen = command('terminal.screen', {
  input: z.strictObject({ agent, scrollback: z.boolean().default(false) }),
  output: z.object({ text: z.string() }),
  access: { agent: 'readable' },
});

export const sendKeys = command('terminal.keys', {
  input: z.strictObject({ agent, text: z.string().max(MAX_MESSAGE_CHARS) }),
  output: z.null(),
});

/** Sets the colours that programs get when they ask, and the size that new terminals start with. */
export const configureTerminals = command('terminal.configure', {
  input: z.strictObject({ theme: themeSchema.optional(), size: sizeSchema.optional() }),
  output: z.null(),
  access: { immediate: true },
});

/** A single-use ticket that opens the agent's terminal on this host's web endpoint. */
export const issueTicket = command('terminal.ticket', {
  input: z.strictObject({ agent }),
  output: z.object({ port: z.number(), ticket: z.string() }),
  access: { peer: 'attach' },
});
