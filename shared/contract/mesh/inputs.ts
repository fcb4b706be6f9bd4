import { z } from 'zod';
import { GUESTS } from '../address';
import { handleSchema } from '../fields';

/** The name of a space or a host. */
export const meshNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9-]{0,31}$/, 'must be at most 32 letters, digits and dashes')
  .refine((name) => name !== GUESTS, `must not be "${GUESTS}", which stands for agents outside Muster`);

export const guestSchema = z.strictObject({
  role: handleSchema.optional(),
  publish: z.array(handleSchema).max(64).default([]),
});
export type Guest = z.output<typeof guestSchema>;
