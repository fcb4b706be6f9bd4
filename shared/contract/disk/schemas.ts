import { z } from 'zod';

const bytes = z.number();

const cleanUpSchema = z.object({
  /** Names the item with its effect and its losses, so it is another once one of those changes. */
  id: z.string(),
  effect: z.string(),
  /** What would be deleted that exists nowhere else. */
  losses: z.array(z.string()),
  /** Nothing is lost with it, and nobody is likely to miss it. */
  isSuggested: z.boolean(),
});
export type CleanUp = z.infer<typeof cleanUpSchema>;

const itemSchema = z.object({ name: z.string(), bytes, cleanUp: cleanUpSchema.optional() });
export type MeasuredItem = z.infer<typeof itemSchema>;

/** The largest comes first, at each level. */
export const diskGroupSchema = z.object({
  /** Absent for what belongs to no one workspace. */
  workspaceId: z.string().optional(),
  name: z.string(),
  bytes,
  kinds: z.array(z.object({ id: z.string(), label: z.string(), bytes, items: z.array(itemSchema) })),
});
export type DiskGroup = z.infer<typeof diskGroupSchema>;

export const cleanedSchema = z.object({
  removed: z.array(z.object({ kind: z.string(), name: z.string() })),
  kept: z.array(z.object({ kind: z.string(), name: z.string(), reason: z.string() })),
});
export type Cleaned = z.infer<typeof cleanedSchema>;

/** `left` counts the items that it has still to remove. */
export const lastCleanUpSchema = cleanedSchema.extend({ startedAt: z.number(), left: z.number() });
export type LastCleanUp = z.infer<typeof lastCleanUpSchema>;
