import { z } from 'zod';
import { MODES, VIEWS } from '../agents/constants';
import { agentSchema } from '../agents/schemas';
import { command, type DeclaredIn } from '../command';
import {
  absolutePathSchema,
  agentRef as agent,
  branchSchema,
  nameSchema,
  repositoryPathsSchema,
  textSchema,
  tokenSchema,
} from '../fields';
import { standingSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const MAX_ENTRANTS = 8;

export const start = command('race.start', {
  input: z.strictObject({
    name: nameSchema.max(40, 'must be at most 40 characters').optional(),
    cwd: absolutePathSchema,
    entrants: z
      .array(z.strictObject({ provider: z.string(), model: tokenSchema.optional() }))
      .min(2, 'must be at least two')
      .max(MAX_ENTRANTS, `must be at most ${MAX_ENTRANTS}`),
    prompt: textSchema,
    check: z.string().trim().min(1).max(10_000).optional(),
    mode: z.enum(MODES).default('ask'),
    view: z.enum(VIEWS).optional(),
    base: branchSchema.optional(),
  }),
  output: z.array(agentSchema),
});

export const getStandings = command('race.standings', {
  input: z.strictObject({ race: z.string() }),
  output: z.array(standingSchema),
});

/** Removes the agents that raced this one, and archives their worktrees. */
export const archiveRest = command('race.archiveRest', {
  input: z.strictObject({
    agent,
    confirmed: z.boolean().default(false),
    /** By agent id, the paths whose loss was `confirmed`. Without it, any may be lost. */
    losses: z.record(z.string(), repositoryPathsSchema).optional(),
  }),
  output: z.array(agentSchema),
});
