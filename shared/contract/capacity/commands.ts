import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { noInput } from '../fields';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

/** The limits in effect, with each that is 0 in the preferences worked out for this machine. */
export const getCapacity = command('capacity.get', {
  input: noInput,
  output: z.object({
    maxLaunches: z.number(),
    maxJobs: z.number(),
    memoryLimitMb: z.number(),
    /** The kernel enforces the memory limit too, through systemd. */
    hasScopes: z.boolean(),
  }),
});
