import { z } from 'zod';
import { PEER_PERMISSIONS } from '../mesh/permissions';
import { probeSchema, providerInfoSchema } from '../providers/schemas';
import { sandboxStatusSchema } from '../sandbox/schemas';

/** Why the host has stopped using its database. Agents keep running meanwhile, as they do when no host runs. */
export const haltSchema = z.object({
  code: z.enum(['unwritable', 'damaged']),
  message: z.string(),
  /** When the last backup was made. */
  backupAt: z.number().optional(),
});
export type Halt = z.infer<typeof haltSchema>;

export const diagnosisSchema = z.object({
  version: z.string(),
  home: z.string(),
  providers: z.array(providerInfoSchema.extend(probeSchema.shape)),
  /** Absent from a host of an earlier release. */
  sandbox: sandboxStatusSchema.optional(),
  /** What is wrong apart from the providers, one sentence each. */
  problems: z.array(z.string()),
});
export type Diagnosis = z.infer<typeof diagnosisSchema>;

/** Where a command works, so that a client offers only what the host would accept. Some inputs may still be refused. */
export const accessSummarySchema = z.object({
  /** A paired browser may call it. */
  device: z.literal(true).optional(),
  /** The agent that it names may be a mirror. */
  mirror: z.literal(true).optional(),
  /** It works for another host's agent, given this permission there. `true` needs none. */
  remote: z.union([z.literal(true), z.enum(PEER_PERMISSIONS)]).optional(),
});
export type AccessSummary = z.infer<typeof accessSummarySchema>;
