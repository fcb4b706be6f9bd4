import { z } from 'zod';
import type { Snapshot } from '../../git/snapshot';

const paths = z.array(z.string()).optional();

/** A snapshot as worktrees, checkpoints and operations store it. */
export const snapshotSchema: z.ZodType<Snapshot> = z.object({
  tree: z.string(),
  metadata: z.string().optional(),
  leftOut: paths,
  excludedEdits: paths,
  submodules: z.array(z.object({ path: z.string(), from: z.string(), to: z.string() })).optional(),
  deferred: paths,
} satisfies Record<keyof Snapshot, z.ZodType>);
