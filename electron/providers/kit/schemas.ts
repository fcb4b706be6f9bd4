// Schemas for what a CLI prints and what a driver stores. A field that does not parse takes its default.
import { z } from 'zod';

export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

export const optionalText = optional(z.string());
export const optionalNumber = optional(z.number());
export const optionalFlag = optional(z.boolean());

// These defaults are functions, because zod would share a plain value among all parses, and drivers change theirs.

export function listOrEmpty<Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> {
  return z.array(item).catch(() => []);
}

export function recordOrEmpty<Value extends z.ZodType>(value: Value): z.ZodCatch<z.ZodRecord<z.ZodString, Value>> {
  return z.record(z.string(), value).catch(() => ({}));
}

/** Every field must have a default. */
export function objectOrDefaults<Shape extends z.ZodRawShape>(shape: Shape): z.ZodCatch<z.ZodObject<Shape>> {
  const schema = z.object(shape);
  return schema.catch(() => schema.parse({}));
}
