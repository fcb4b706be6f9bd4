import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { noInput } from '../fields';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** Turns the web console on, and returns a sign-in link that works once. */
export const link = command('console.link', {
  input: z.strictObject({
    port: z.number('must be from 1 to 65535').int().min(1).max(65_535).optional(),
    /** Where a tunnel serves the console. */
    origin: z
      .url({ protocol: /^https?$/, error: 'must be an http or https address' })
      .regex(/^[^/]+\/\/[^/?#]+\/?$/, 'must have no path: the console is served at the root')
      .optional(),
  }),
  output: z.object({ url: z.string(), expiresAt: z.number() }),
});

/** Also signs every browser out. */
export const turnOff = command('console.off', { input: noInput, output: z.null() });
