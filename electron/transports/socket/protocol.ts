import { z } from 'zod';
import { type TerminalOutput, terminalInputSchema } from '../../../shared/contract/agents/terminal';
import type { Row } from '../../../shared/contract/agents/transcript';
import type { Reply } from '../../../shared/contract/errors';

export const MAX_REQUEST_CHARS = 32_000_000;

export const requestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('hello') }),
  z.object({ type: z.literal('call'), name: z.string(), input: z.unknown() }),
  /** Subscribes to the agent's new and changed rows. */
  z.object({ type: z.literal('follow'), agent: z.string() }),
  /** Subscribes to the agent's terminal, which then takes `input`. */
  z.object({ type: z.literal('attach'), agent: z.string() }),
  z.object({ type: z.literal('input'), input: terminalInputSchema }),
  /** Subscribes to the progress of a slow command. */
  z.object({ type: z.literal('progress'), agent: z.string().optional() }),
  /** Brings the window to the front, with these folders dropped on it. */
  z.object({ type: z.literal('show'), folders: z.array(z.string()) }),
]);
export type ControlRequest = z.output<typeof requestSchema>;

/** Frames are lines of JSON. The fields besides `id` and `request` identify the caller. */
export const frameSchema = z.object({
  id: z.number(),
  token: z.string().optional(),
  sessionIds: z.array(z.string().min(1)).optional(),
  process: z.object({ pid: z.number().int(), namespace: z.string().optional() }).optional(),
  request: z.unknown(),
});

export interface Hello {
  hasWindow: boolean;
}

export type Push =
  | { type: 'rows'; rows: Row[] }
  | { type: 'removed' }
  | { type: 'progress'; text: string }
  | { type: 'terminal'; output: TerminalOutput };

export type ControlFrame = Push | { type: 'reply'; id: number; reply: Reply<unknown> };
