import { z } from 'zod';
import type { ErrorData } from '../error-data';

export const sizeSchema = z.strictObject({
  cols: z.number().int().min(2).max(1000),
  rows: z.number().int().min(1).max(1000),
});
export type Size = z.output<typeof sizeSchema>;

const colour = z.string().regex(/^#[0-9a-f]{6}$/i);
export const themeSchema = z.strictObject({
  foreground: colour,
  background: colour,
  cursor: colour,
  ansi: z.array(colour).length(16),
});
export type TerminalTheme = z.output<typeof themeSchema>;

export interface ScreenSnapshot extends Size {
  data: string;
  /** Older scrollback exists that this snapshot leaves out. */
  isPartial?: boolean;
}

/**
 * What a view of a terminal receives, in order. The first is a `snapshot`; another comes when the agent is launched
 * again, and in place of the output that a slow view missed. On a snapshot: reset, take its size, then write it.
 */
export type TerminalOutput =
  | ({ type: 'snapshot' } & ScreenSnapshot)
  | { type: 'data'; data: string }
  | ({ type: 'resized' } & Size)
  /** With a `problem`, the view has failed and the process may still run, as when another host cannot be reached. */
  | { type: 'exited'; problem?: ErrorData };

export const terminalInputSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('keys'), data: z.string().max(16_000_000) }),
  /** Bytes that are not UTF-8, one per character, such as X10 mouse reports. */
  z.strictObject({ type: z.literal('binary'), data: z.string().max(1000) }),
  /** Asks for a size, which holds while no other view has opened or typed since. The view takes it when `resized` comes back. */
  z.strictObject({ type: z.literal('resize'), ...sizeSchema.shape }),
  /** Asks for a snapshot with all of the scrollback. */
  z.strictObject({ type: z.literal('scrollback') }),
  /** Sent once the `data` of a snapshot or of output has been parsed. Every character must be acknowledged in the end. */
  z.strictObject({ type: z.literal('ack'), chars: z.number().int().nonnegative() }),
]);
export type TerminalInput = z.output<typeof terminalInputSchema>;

export interface TerminalView {
  send(input: TerminalInput): void;
  close(): void;
}
