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
  type Landed,
  SCRIPTS,
  type Setup,
  STRATEGIES,
  type Standing,
  type Undone,
} from './work';

const MAX_ENTRANTS = 8;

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
const count = z.number().int().nonnegative();
const scope = z.union([z.enum(['base', 'unreviewed']), count]).default('base');
const file = { agent, from: objectId, to: objectId, path, oldPath: path.optional() };
const commitMessage = text.refine((value) => !value.includes('\0'), 'must not hold a NUL character').optional();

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
  /** Lets only one agent at a time write in the workspace's own folder. */
  'workspace.lock': z.strictObject({ workspaceId, isLocked: z.boolean() }),

  'setup.read': z.strictObject({ workspaceId }),
  'setup.confirm': z.strictObject({ workspaceId, digest: z.string() }),
  /** Writes the suggested file into the workspace. */
  'setup.write': z.strictObject({ workspaceId }),
  /** Answers with the shell that runs it, once that has started. */
  'script.start': z.strictObject({ agent, script: z.enum(SCRIPTS).exclude(['teardown']) }),
  /** The address of the server that the run command started. */
  'script.address': z.strictObject({ agent }),

  /** Makes a worktree that is gone again, with its last checkpoint. */
  'worktree.remake': z.strictObject({ agent }),
  /** What removing the agent would delete for good. */
  'worktree.losses': z.strictObject({ agent }),
  'archive.list': z.strictObject({}),
  /** By its id, or the name that its agent had. */
  'archive.restore': z.strictObject({ archive: z.string().min(1) }),
  'archive.delete': z.strictObject({ archive: z.string().min(1) }),

  /** Without `seq`, the last turn that changed something. `force` overwrites what clashes, which a redo brings back. */
  'turn.undo': z.strictObject({ agent, seq: count.optional(), force: z.boolean().default(false) }),
  'turn.redo': z.strictObject({ agent, seq: count.optional(), force: z.boolean().default(false) }),

  'review.changes': z.strictObject({ agent, scope }),
  'review.patch': z.strictObject({ agent, from: objectId, to: objectId }),
  'review.file': z.strictObject(file),
  'review.markViewed': z.strictObject({ agent, path, id: objectId, isViewed: z.boolean() }),
  /** "Since the last review" starts at this tree from now on. */
  'review.finish': z.strictObject({ agent, to: objectId }),
  'review.revert': z.strictObject({
    ...file,
    hunk: z.strictObject({ oldStart: count, oldLines: count, newStart: count, newLines: count }).optional(),
  }),
  'review.comments': z.strictObject({ agent }),
  /** Adds or changes a comment. An empty text deletes it. */
  'review.comment': z.strictObject({
    agent,
    id: z.uuid(),
    path,
    line: count,
    isOld: z.boolean(),
    code: z.string().max(2000),
    text: z.string().max(20_000),
  }),
  /** Sends all the comments as one message. */
  'review.send': z.strictObject({ agent }),
  /** Starts a reviewer that can only read. */
  'review.ask': z.strictObject({ agent, provider: z.string(), scope, id: z.uuid().optional() }),

  /** Looks at every folder again first, or at one agent's and tells only of that. */
  'radar.list': z.strictObject({ agent: agent.optional() }),
  'radar.dismiss': z.strictObject({ id: z.string() }),
  'radar.tell': z.strictObject({ id: z.string() }),

  /** Answers once it has landed. */
  'land.start': z.strictObject({
    agent,
    strategy: z.enum(STRATEGIES).default('merge'),
    message: commitMessage,
    onto: branch.optional(),
    skipCheck: z.boolean().default(false),
  }),
  'land.cancel': z.strictObject({ agent }),
  /** The message that a commit for the agent would get, and the check that would run. */
  'land.preview': z.strictObject({ agent }),
  /** Merges the base in. With `handBack` a conflict is left in the files, and the agent is asked to resolve it. */
  'land.update': z.strictObject({ agent, handBack: z.boolean().default(false) }),
  /** Sends the agent the output of the check that failed. */
  'land.sendFailure': z.strictObject({ agent }),

  /** Commits and pushes, and opens the pull request unless there is one. */
  'pull.publish': z.strictObject({ agent, message: commitMessage, archiveOnMerge: z.boolean().optional() }),
  'pull.refresh': z.strictObject({ agent }),
  /** Sends the agent the failed checks and the comments. */
  'pull.send': z.strictObject({ agent }),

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
  'workspace.lock': null;
  'setup.read': Setup;
  'setup.confirm': Setup;
  'setup.write': Setup;
  'script.start': Agent;
  'script.address': { url: string };
  'worktree.remake': Agent;
  'worktree.losses': { isArchived: boolean; paths: string[] };
  'archive.list': Archive[];
  'archive.restore': Agent;
  'archive.delete': Archive;
  'turn.undo': Undone;
  'turn.redo': Undone;
  'review.changes': Changes;
  'review.patch': { patch: string };
  'review.file': FileDiff;
  'review.markViewed': null;
  'review.finish': null;
  'review.revert': Undone;
  'review.comments': Comment[];
  'review.comment': Comment[];
  'review.send': Receipt;
  'review.ask': Agent;
  'radar.list': Finding[];
  'radar.dismiss': null;
  'radar.tell': null;
  'land.start': Landed;
  'land.cancel': null;
  'land.preview': { message: string; check?: string };
  /** `conflicts` are the files that were handed back. */
  'land.update': { conflicts: string[] };
  'land.sendFailure': Receipt;
  'pull.publish': Agent;
  'pull.refresh': Agent;
  'pull.send': Receipt;
  'race.start': Agent[];
  'race.standings': Standing[];
  'race.archiveRest': Agent[];
}
