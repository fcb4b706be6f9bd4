import { z } from 'zod';
import { command, type DeclaredIn } from '../command';
import { confirmedSchema, nameSchema, noInput, textSchema } from '../fields';
import { launchShape } from '../runs/inputs';
import { type FieldsOf, snapshotPart } from '../snapshot';
import { scheduleSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

declare module '../events' {
  interface HostEvents {
    schedules: FieldsOf<typeof schedulesSnapshot>;
  }
}

declare module '../snapshot' {
  interface HostSnapshot extends FieldsOf<typeof schedulesSnapshot> {}
}

export const schedulesSnapshot = snapshotPart(
  {
    /** The scheduled runs that failed or were missed and that the user has not seen, one sentence each. */
    lapses: z.array(z.string()),
  },
  { lapses: [] },
);

const name = z.string().min(1);

export const list = command('schedule.list', { input: noInput, output: z.array(scheduleSchema) });

export const get = command('schedule.get', { input: z.strictObject({ name }), output: scheduleSchema });

export const add = command('schedule.add', {
  input: z.strictObject({
    name: nameSchema.refine((given) => given.length <= 40, 'must be at most 40 characters'),
    cron: z.string().trim().max(200),
    /** The default is this machine's. */
    timezone: z.string().trim().max(100).optional(),
    prompt: textSchema.optional(),
    ...launchShape,
    confirmed: confirmedSchema,
  }),
  output: scheduleSchema,
});

export const remove = command('schedule.remove', { input: z.strictObject({ name }), output: z.null() });

export const pause = command('schedule.pause', {
  input: z.strictObject({ name, isPaused: z.boolean() }),
  output: scheduleSchema,
});

export const runNow = command('schedule.runNow', { input: z.strictObject({ name }), output: scheduleSchema });

/** Records that the user has seen the runs that failed or were missed. */
export const dismiss = command('schedule.dismiss', { input: noInput, output: z.null() });
