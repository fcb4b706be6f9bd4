import { z } from 'zod';
import { allowancesSchema } from '../sandbox/schemas';

export const diffstatSchema = z.object({ files: z.number(), added: z.number(), removed: z.number() });
export type Diffstat = z.infer<typeof diffstatSchema>;

/** An unresolved path of an unfinished merge. */
export const conflictSchema = z.object({
  path: z.string(),
  kind: z.enum(['markers', 'binary', 'deleted', 'renamed', 'mode']),
});
export type Conflict = z.infer<typeof conflictSchema>;

export const pullRequestSchema = z.object({
  number: z.number(),
  url: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  /** The latest run of each. */
  checks: z.array(
    z.object({
      name: z.string(),
      /** Scripts know only these three, so a skipped check is `passed` here and a cancelled one `pending`. */
      state: z.enum(['pending', 'passed', 'failed']),
      /** As in `gh pr checks`. Absent from what an older release stored. */
      bucket: z.enum(['pass', 'fail', 'pending', 'skipping', 'cancel']).optional(),
      url: z.string().optional(),
    }),
  ),
  review: z.enum(['approved', 'changes-requested']).optional(),
  comments: z.number(),
  /** The tree of its latest commit, if this repository has that. */
  tree: z.string().optional(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

/** An agent's git status. */
export const agentGitSchema = z.object({
  branch: z.string().optional(),
  /** The branch that it lands on. */
  base: z.string().optional(),
  /** Absent for an agent that works in the workspace's own folder. */
  worktree: z
    .object({
      path: z.string(),
      /** The first and the last of its ports. */
      ports: z.tuple([z.number(), z.number()]).optional(),
      isGone: z.boolean(),
      archiveOnMerge: z.boolean().optional(),
    })
    .optional(),
  /** Committed or not. */
  changes: diffstatSchema.optional(),
  /** Differs whenever the changes do. */
  stamp: z.string().optional(),
  /** Commits of the base that it does not have. */
  behind: z.number().optional(),
  /**
   * A merge is unfinished, or has left conflict markers behind. One that `isOpen` with no conflicts is resolved, and is
   * committed with the work.
   */
  merge: z.object({ isOpen: z.boolean(), conflicts: z.array(conflictSchema) }).optional(),
  landing: z.enum(['queued', 'checking', 'landing']).optional(),
  pullRequest: pullRequestSchema.optional(),
  /** Why its changes cannot be read. */
  problem: z.string().optional(),
});
export type AgentGit = z.infer<typeof agentGitSchema>;

/** This is also a stored format: add to it, or migrate. */
export const setupFileSchema = z.object({
  setup: z.string().optional(),
  run: z.string().optional(),
  check: z.string().optional(),
  teardown: z.string().optional(),
  copy: z.array(z.string()),
  timeoutMs: z.number().optional(),
  sandbox: allowancesSchema.optional(),
});
export type SetupFile = z.infer<typeof setupFileSchema>;

const line = z.string().max(8000).optional();

/** The same as the user types it. `copy` has commas between its patterns, and an empty line counts as absent. */
export const setupLinesSchema = z.strictObject({
  copy: line,
  setup: line,
  check: line,
  run: line,
  teardown: line,
  timeout: line,
  /** The YAML that the file has under this key. */
  sandbox: line,
});
export type SetupLines = z.infer<typeof setupLinesSchema>;

/** Commands that suit the repository. They run only once the user has saved them. */
export const proposalSchema = z.object({
  file: setupFileSchema,
  /** The programs that they need, and that are not on the user's PATH. */
  missingTools: z.array(z.string()),
});
export type Proposal = z.infer<typeof proposalSchema>;

export const setupSchema = z.object({
  /** Where the workspace's file is, or would be. */
  path: z.string(),
  /** Where the commands that hold come from. Absent until the user has decided, or the workspace has a file. */
  source: z.enum(['file', 'muster']).optional(),
  /** The commands that hold, from either source. */
  file: setupFileSchema.optional(),
  /** Passed to `setup.confirm`, so that the user confirms exactly what they were shown. */
  digest: z.string(),
  isConfirmed: z.boolean(),
  /** The commands kept in Muster, where a file has taken their place. */
  replaced: setupFileSchema.optional(),
  /** Only where there is no `source`. */
  proposal: proposalSchema.optional(),
  /** The proposal as the text of a file. */
  suggestion: z.string().optional(),
});
export type Setup = z.infer<typeof setupSchema>;

export const branchesSchema = z.object({
  /** Why no worktree can be made here. */
  problem: z.string().optional(),
  current: z.string().optional(),
  /** Local branches, and remote ones that have no local branch. The latest come first. */
  all: z.array(z.string()),
});
export type Branches = z.infer<typeof branchesSchema>;
