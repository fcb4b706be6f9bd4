import type { z } from 'zod';
import type { DriverContext } from '../provider';

/** Parses a driver's stored memory in place, because the host stores that same object with each commit. */
export function withParsedMemory<Memory extends object>(
  context: DriverContext,
  schema: z.ZodType<Memory>,
): DriverContext<Memory> {
  Object.assign(context.memory, schema.parse(context.memory));
  return context as DriverContext<Memory>;
}
