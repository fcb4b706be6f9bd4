import { z } from 'zod';
import { handleSchema } from '../fields';
import { LIMITS, TALLIES } from './constants';

const channelsSchema = z.array(handleSchema).max(64, 'must be at most 64 channels');

export const amountSchema = z.number('must be a number').nonnegative('must not be negative');

/** An agent's role, channels and limits, as a caller gives them. */
export const memberShape = {
  role: handleSchema.optional(),
  channels: channelsSchema.optional(),
  publish: channelsSchema.optional(),
  limits: z.partialRecord(z.enum(LIMITS), amountSchema).optional(),
  familyLimits: z.partialRecord(z.enum(TALLIES), amountSchema).optional(),
};
