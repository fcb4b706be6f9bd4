import { z } from 'zod';
import { agentSchema } from '../agents/schemas';
import { receiptSchema } from '../agents/turns';
import { command, type DeclaredIn } from '../command';
import {
  agentRef as agent,
  branchSchema,
  commitMessageSchema,
  objectId,
  operationId,
  repositoryPathsSchema,
} from '../fields';
import { STRATEGIES } from './constants';
import { landedSchema, landPreviewSchema } from './schemas';

declare module '../command' {
  interface Commands extends DeclaredIn<typeof import('./commands')> {}
}

const onto = branchSchema.optional();
const commitShape = {
  agent,
  operationId,
  /** The agent's files as the user saw them. The default is the files as they are when the command arrives. */
  tree: objectId.optional(),
  message: commitMessageSchema.optional(),
  noVerify: z.boolean().default(false),
};

const landShape = {
  strategy: z.enum(STRATEGIES).default('merge'),
  onto,
  skipCheck: z.boolean().default(false),
  /** Lands even if the work is suspect. */
  confirmed: z.boolean().optional(),
};

/** Returns once the work has landed. */
export const land = command('land.start', {
  input: z.strictObject({ ...commitShape, ...landShape }),
  output: landedSchema,
});

/** Checks the agents' work merged together, and lands each in order on that one result. It stops at the first that fails. */
export const landAll = command('land.all', {
  input: z.strictObject({
    agents: z
      .array(z.strictObject({ agent, tree: commitShape.tree }))
      .min(1)
      .max(100),
    operationId,
    noVerify: commitShape.noVerify,
    ...landShape,
  }),
  output: z.array(landedSchema),
});

export const preview = command('land.preview', { input: z.strictObject({ agent, onto }), output: landPreviewSchema });

/** Saves a commit message as it is typed, until a commit has used it. */
export const saveDraft = command('land.draft', {
  input: z.strictObject({ agent, message: z.string().max(100_000) }),
  output: z.null(),
});

/** Merges the base in. With `handBack` a conflict is left in the files, and the agent is asked to resolve it. */
export const update = command('land.update', {
  input: z.strictObject({ ...commitShape, onto, handBack: z.boolean().default(false) }),
  output: z.object({
    /** The files that were handed back. */
    conflicts: z.array(z.string()),
  }),
});

/** Resolves conflicts of an unfinished merge with the agent's version or the base's. Without `paths`, all of them. */
export const resolve = command('land.resolve', {
  input: z.strictObject({
    agent,
    operationId,
    take: z.enum(['mine', 'theirs']),
    paths: repositoryPathsSchema.optional(),
  }),
  output: z.object({ files: z.array(z.string()) }),
});

/** Commits and pushes, and opens the pull request unless there is one. */
export const publishPull = command('pull.publish', {
  input: z.strictObject({
    ...commitShape,
    archiveOnMerge: z.boolean().optional(),
    /** Pushes even if that publishes commits of the base, or what looks like a secret. */
    confirmed: z.boolean().optional(),
  }),
  output: agentSchema,
});

export const refreshPull = command('pull.refresh', { input: z.strictObject({ agent }), output: agentSchema });

/** Sends the agent the pull request's failed checks and comments. */
export const sendPullFeedback = command('pull.send', {
  input: z.strictObject({ agent, operationId }),
  output: receiptSchema,
});
