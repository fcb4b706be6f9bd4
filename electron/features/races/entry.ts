import { z } from 'zod';
import type { Slice } from '../../agents/slices';

/** An agent's part in a race. This is a stored format: add to it, or migrate. */
export const raceEntrySchema = z.object({
  /** The race's name. */
  name: z.string(),
  /** The race's own check. Without one, the workspace's is used. */
  check: z.string().optional(),
  /** The check's result as release 0.1.0 stored it. It is shown until that tree has a verdict. */
  result: z.object({ tree: z.string(), hasPassed: z.boolean() }).optional(),
});

export type RaceEntries = Slice<z.infer<typeof raceEntrySchema>>;
