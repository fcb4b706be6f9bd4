// What the web console's page and its host say to each other, as JSON on one WebSocket.
import { z } from 'zod';
import { type TerminalOutput, terminalInputSchema } from '../agents/terminal';
import type { Reply } from '../errors';
import { type SessionEvent, sessionRequestSchema } from '../sessions/protocol';

const id = z.number().int();

export const consoleRequestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), id, name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('session'), request: sessionRequestSchema }),
  z.object({ type: z.literal('open'), id, agent: z.string() }),
  z.object({ type: z.literal('input'), id, input: terminalInputSchema }),
  z.object({ type: z.literal('close'), id }),
]);
export type ConsoleRequest = z.output<typeof consoleRequestSchema>;

export type ConsoleFrame =
  /** The first frame. `key` is issued in exchange for a link's ticket, and signs this browser in from then on. */
  | { type: 'welcome'; key?: string }
  | { type: 'heartbeat' }
  | { type: 'reply'; id: number; reply: Reply<unknown> }
  | { type: 'event'; event: SessionEvent }
  | { type: 'terminal'; id: number; output: TerminalOutput };
