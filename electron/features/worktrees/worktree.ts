// What is stored of a worktree that Muster made. This is a stored format: add to it, or migrate.
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { pullRequestSchema } from '../../../shared/contract/worktrees/schemas';
import { objectsOf } from '../../git/snapshot';
import { isOwnWorktree } from '../../git/worktree';
import { snapshotSchema } from './snapshot-schema';

const strings = z.array(z.string());

/** Enough to recreate a worktree. */
const savedWorktreeSchema = z.object({
  head: z.string(),
  /** In an archive: the tip of its own branch, which need not be what was checked out. */
  branchTip: z.string().optional(),
  /** The commits that an unfinished merge brings in. */
  merging: strings.optional(),
  snapshot: snapshotSchema,
  /** The tree that its changes are compared with. */
  base: z.string().optional(),
  /** In an archive: the tree that holds its commits. */
  commits: z.string().optional(),
});
export type SavedWorktree = z.infer<typeof savedWorktreeSchema>;

export const worktreeSchema = z.object({
  /** The id of the agent that it was made for. */
  id: z.string(),
  workspaceId: z.string(),
  /** The root of the checkout that it was made from. */
  source: z.string(),
  /** The repository's common git folder. When that changes, the repository has moved. */
  commonDir: z.string().optional(),
  path: z.string(),
  branch: z.string(),
  /** Muster made the branch, so it may rewrite it until it is pushed, and delete it once it has landed. */
  isOwnBranch: z.boolean(),
  base: z.string().optional(),
  /** The commit that it starts from. By default that is the tip of the base when it is made. */
  start: z.string().optional(),
  /** `made` has its files, and `ready` has been set up. */
  stage: z.enum(['planned', 'made', 'ready']),
  /** The first of its ports. */
  port: z.number().optional(),
  /** A setup job whose result has not been recorded here yet. */
  setupJob: z.string().optional(),
  /** While there is a `setupJob`: the paths that no snapshot holds, and that somebody had written before it. */
  writtenBefore: strings.optional(),
  /** When the last `setupJob` entered the queue. */
  setupQueuedAt: z.number().optional(),
  /** The paths that no snapshot holds and that appeared during its setup, when that ended, and the originals of copies. */
  provided: z
    .object({ paths: strings, at: z.number(), originals: z.record(z.string(), z.string()).optional() })
    .optional(),
  /** When a teardown started whose files have not been rescued yet. */
  teardownAt: z.number().optional(),
  /** For each removal that saved files beside the archive: its time, which names their folder, and where they were. */
  rescues: z.array(z.object({ at: z.number(), paths: strings })).optional(),
  /** Its commits and files as Muster last saw them. */
  last: savedWorktreeSchema.optional(),
  /** Its last known merge base. Its changes are compared with that if the base is deleted or rewritten. */
  mergeBase: z.string().optional(),
  /** The commits that its own landings added to the base. */
  landed: strings.optional(),
  /** Every file that has had a conflict. An undo can bring their markers back. */
  conflicts: strings.optional(),
  /** By path, the versions that the user chose in the unfinished merge of the commit `merging`. */
  choices: z.object({ merging: z.string(), versions: z.record(z.string(), z.string()) }).optional(),
  pullRequest: pullRequestSchema.optional(),
  /** The URL of the pull request that it was started on. `branch` is pushed there, whatever its name. */
  startedOnPull: z.string().optional(),
  /** Its pull request comes from someone else's fork, or was fetched without gh. */
  isForeign: z.boolean().optional(),
  archiveOnMerge: z.boolean().optional(),
  isArchived: z.boolean().optional(),
  /** Its folder is still to be deleted. */
  isDeleting: z.boolean().optional(),
  /** Its folder is being filled from `last`, and counts as missing until that is done. */
  isRebuilding: z.boolean().optional(),
  /** It starts with an agent's work: its folder was made again, or its branch came from another host. */
  hasAgentWork: z.boolean().optional(),
  /** A temporary worktree in which database version 5 ran a check. The upgrade deletes it. */
  isScratch: z.boolean().optional(),
});
export type WorktreeRecord = Readonly<z.infer<typeof worktreeSchema>>;

/** A worktree's record as it is now, so it can be kept across an `await` and compared by identity. */
export interface Worktree extends WorktreeRecord {
  /** Does nothing if the worktree has been removed. */
  update(fields: Partial<WorktreeRecord>): void;
}

export const savedObjects = (saved: SavedWorktree | undefined): string[] => [
  ...[saved?.base, saved?.commits].flatMap((id) => id ?? []),
  ...objectsOf(saved?.snapshot),
];

export const isGone = ({ stage, path, id, isRebuilding }: Worktree): boolean =>
  isRebuilding === true || (stage !== 'planned' && !isOwnWorktree(path, id));

export const goneError = (name: string, { path }: Worktree): MusterError =>
  new MusterError(
    'worktree-missing',
    `The worktree ${path} is gone; make it again with \`muster remake ${name}\`, or remove the agent.`,
  );

/** A name that is valid for a branch and for a folder. */
export const slugOf = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}_]+/gu, '-')
    .replace(/^-|-$/g, '') || 'work';
