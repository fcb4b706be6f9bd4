import { z } from 'zod';
import { type Agent, MODES, type Receipt, VIEWS } from './agent';
import { absolutePathSchema, agentSchema as agent, nameSchema, textSchema as text, tokenSchema } from './settings';
import {
  type Archive,
  type Branches,
  type Changes,
  type Comment,
  type FileDiff,
  type Finding,
  type Job,
  type Landed,
  type LandPreview,
  SCRIPTS,
  type Setup,
  STRATEGIES,
  type Standing,
  type Undone,
  type UndoPreview,
} from './work';
import type { Workspace } from './workspace';

const MAX_ENTRANTS = 8;
const MAX_PATHS = 50_000;

const workspaceId = z.string().min(1);
const branch = z
  .string()
  .max(255)
  .regex(/^[^-\s\0][^\s\0]*$/, 'must be the name of a branch');
export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/, 'must be a git object id');
const path = z
  .string()
  .min(1)
  .max(4096)
  .refine((value) => !value.includes('\0'), 'must not hold a NUL character');
export const paths = z.array(path).max(MAX_PATHS);
const count = z.number().int().nonnegative();
const scope = z.union([z.enum(['base', 'unreviewed']), count]).default('base');
const file = { agent, from: objectId, to: objectId, path, oldPath: path.optional() };
const commitMessage = text.refine((value) => !value.includes('\0'), 'must not hold a NUL character').optional();
/** The same id twice is one operation, also across a restart. */
export const operationId = z.string().min(1).max(128).optional();
/** The agent's files as they were shown. Without it, as they are when the command arrives. */
const shownTree = objectId.optional();
const commitShape = {
  agent,
  operationId,
  tree: shownTree,
  message: commitMessage,
  noVerify: z.boolean().default(false),
};
/** A checkpoint, or the turn that ends in row `seq`. With neither, the last change that there is to take. */
const undoTarget = { agent, checkpoint: count.optional(), seq: count.optional() };
const undoSchema = z.strictObject({
  ...undoTarget,
  operationId,
  tree: shownTree,
  /** Files to leave as they are. By default, those that the turn cannot have changed. */
  keep: paths.optional(),
  /** Each of these agrees to one of the `UndoRisks`: `clashes`, `alongside` and `busy`. */
  force: z.boolean().default(false),
  shared: z.boolean().default(false),
  now: z.boolean().default(false),
});
const job = z.string().min(1).max(64);

/** With nothing set, a new branch from the one that is checked out. */
export const worktreeSchema = z
  .strictObject({
    base: branch.optional(),
    /** An existing branch to work on. */
    branch: branch.optional(),
    pullRequest: z.number().int().positive().optional(),
  })
  .refine((wanted) => !(wanted.branch && wanted.pullRequest), 'takes a branch or a pull request, and not both');
export type WantedWorktree = z.output<typeof worktreeSchema>;

export const workSchemas = {
  'workspace.branches': z.strictObject({ workspaceId }),
  /** Tells where a workspace's folder has moved to. */
  'workspace.locate': z.strictObject({ workspaceId, path: absolutePathSchema }),
  'workspace.list': z.strictObject({}),
  /** Lets only one agent at a time write in the workspace's own folder. */
  'workspace.lock': z.strictObject({ workspaceId, isLocked: z.boolean() }),

  'setup.read': z.strictObject({ workspaceId }),
  'setup.confirm': z.strictObject({ workspaceId, digest: z.string() }),
  /** Writes the suggested file into the workspace. */
  'setup.write': z.strictObject({ workspaceId }),

  /** Answers once `run` has started, and once the others have ended. A check that has passed runs again only if `fresh`. */
  'job.start': z.strictObject({
    agent,
    kind: z.enum(SCRIPTS).exclude(['teardown']),
    fresh: z.boolean().default(false),
  }),
  /** Newest first. */
  'job.list': z.strictObject({ agent: agent.optional() }),
  /** A job is named by its id, or by the start of that. */
  'job.output': z.strictObject({ job }),
  'job.stop': z.strictObject({ job }),
  /** The address of the server that the run command started. */
  'job.address': z.strictObject({ agent }),
  /** Sends the agent the output of a job that failed: this one, or else its last. */
  'job.send': z.strictObject({ agent, operationId, job: job.optional() }),

  'operation.cancel': z.strictObject({ agent, id: z.string().optional() }),
  'operation.dismiss': z.strictObject({ agent, id: z.string() }),
  /** Tries a landing, an update or a push that failed again, on the same files. */
  'operation.retry': z.strictObject({
    agent,
    id: z.string(),
    operationId,
    skipCheck: z.boolean().optional(),
    confirmed: z.boolean().optional(),
    noVerify: z.boolean().optional(),
    message: commitMessage,
  }),

  /** Makes a worktree that is gone again, with its last checkpoint. */
  'worktree.remake': z.strictObject({ agent, operationId }),
  /** What removing the agent would delete for good. */
  'worktree.losses': z.strictObject({ agent }),
  'archive.list': z.strictObject({}),
  /** By its id, or the name that its agent had. */
  'archive.restore': z.strictObject({ archive: z.string().min(1), operationId }),
  'archive.delete': z.strictObject({ archive: z.string().min(1) }),

  'turn.preview': z.strictObject({ ...undoTarget, keep: paths.optional(), direction: z.enum(['undo', 'redo']) }),
  'turn.undo': undoSchema,
  'turn.redo': undoSchema,

  'review.changes': z.strictObject({ agent, scope }),
  'review.patch': z.strictObject({ agent, from: objectId, to: objectId }),
  'review.file': z.strictObject(file),
  'review.markViewed': z.strictObject({ agent, path, id: objectId, isViewed: z.boolean() }),
  /** "Since the last review" starts at this tree from now on. */
  'review.finish': z.strictObject({ agent, to: objectId, base: objectId.optional() }),
  'review.revert': z.strictObject({
    ...file,
    operationId,
    hunk: z.strictObject({ oldStart: count, oldLines: count, newStart: count, newLines: count }).optional(),
  }),
  /** Each on its line as these trees have it, or else as all of the agent's changes do. */
  'review.comments': z.strictObject({ agent, from: objectId.optional(), to: objectId.optional() }),
  /** Adds or changes a comment. An empty text deletes it. */
  'review.comment': z.strictObject({
    agent,
    id: z.uuid(),
    path,
    line: count,
    isOld: z.boolean(),
    code: z.string().max(2000),
    text: z.string().max(20_000),
    blob: objectId.optional(),
  }),
  /** Sends all the comments, as one message if they fit. */
  'review.send': z.strictObject({ agent, operationId }),
  /** Starts a reviewer that can only read. */
  'review.ask': z.strictObject({ agent, provider: z.string(), scope, id: z.uuid().optional() }),

  /** Looks at every folder again first, or at one agent's and tells only of that. */
  'radar.list': z.strictObject({ agent: agent.optional() }),
  'radar.dismiss': z.strictObject({ id: z.string() }),
  'radar.tell': z.strictObject({ id: z.string(), operationId }),

  /** Answers once it has landed. */
  'land.start': z.strictObject({
    ...commitShape,
    strategy: z.enum(STRATEGIES).default('merge'),
    onto: branch.optional(),
    skipCheck: z.boolean().default(false),
  }),
  'land.preview': z.strictObject({ agent, onto: branch.optional() }),
  /** Keeps a commit message as it is typed, until a commit has used it. */
  'land.draft': z.strictObject({ agent, message: z.string().max(100_000) }),
  /** Merges the base in. With `handBack` a conflict is left in the files, and the agent is asked to resolve it. */
  'land.update': z.strictObject({ ...commitShape, onto: branch.optional(), handBack: z.boolean().default(false) }),
  /** Settles conflicts of an unfinished merge with the agent's version or the base's. Without `paths`, all of them. */
  'land.resolve': z.strictObject({ agent, operationId, take: z.enum(['mine', 'theirs']), paths: paths.optional() }),

  /** Commits and pushes, and opens the pull request unless there is one. */
  'pull.publish': z.strictObject({
    ...commitShape,
    archiveOnMerge: z.boolean().optional(),
    /** Also if that publishes commits of the base. */
    confirmed: z.boolean().optional(),
  }),
  'pull.refresh': z.strictObject({ agent }),
  /** Sends the agent the failed checks and the comments. */
  'pull.send': z.strictObject({ agent, operationId }),

  'race.start': z.strictObject({
    name: nameSchema.max(40, 'must be at most 40 characters').optional(),
    cwd: absolutePathSchema,
    entrants: z
      .array(z.strictObject({ provider: z.string(), model: tokenSchema.optional() }))
      .min(2, 'must be at least two')
      .max(MAX_ENTRANTS, `must be at most ${MAX_ENTRANTS}`),
    prompt: text,
    check: z.string().trim().min(1).max(10_000).optional(),
    mode: z.enum(MODES).default('ask'),
    view: z.enum(VIEWS).optional(),
    base: branch.optional(),
  }),
  'race.standings': z.strictObject({ race: z.string() }),
  /** Removes the agents that raced this one, and archives their worktrees. */
  'race.archiveRest': z.strictObject({ agent, confirmed: z.boolean().default(false) }),
};

export interface WorkResults {
  'workspace.branches': Branches;
  'workspace.locate': Workspace;
  'workspace.list': Workspace[];
  'workspace.lock': null;
  'setup.read': Setup;
  'setup.confirm': Setup;
  'setup.write': Setup;
  'job.start': Job;
  'job.list': Job[];
  'job.output': Job & { text: string };
  'job.stop': Job;
  'job.address': { url: string };
  'job.send': Receipt;
  'operation.cancel': null;
  'operation.dismiss': null;
  'operation.retry': null;
  'worktree.remake': Agent;
  /** `isArchived` if its worktree goes with it. */
  'worktree.losses': { isArchived: boolean; paths: string[] };
  'archive.list': Archive[];
  'archive.restore': Agent;
  'archive.delete': Archive;
  'turn.preview': UndoPreview;
  'turn.undo': Undone;
  'turn.redo': Undone;
  'review.changes': Changes;
  'review.patch': { patch: string };
  'review.file': FileDiff;
  'review.markViewed': null;
  'review.finish': null;
  'review.revert': Undone;
  'review.comments': Comment[];
  'review.comment': null;
  'review.send': Receipt & { count: number };
  'review.ask': Agent;
  'radar.list': Finding[];
  'radar.dismiss': null;
  'radar.tell': null;
  'land.start': Landed;
  'land.preview': LandPreview;
  'land.draft': null;
  /** `conflicts` are the files that were handed back. */
  'land.update': { conflicts: string[] };
  'land.resolve': { files: string[] };
  'pull.publish': Agent;
  'pull.refresh': Agent;
  'pull.send': Receipt;
  'race.start': Agent[];
  'race.standings': Standing[];
  'race.archiveRest': Agent[];
}
