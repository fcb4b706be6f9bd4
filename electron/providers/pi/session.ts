import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { parseJson } from '../../platform/lines';

const userEntrySchema = z.object({ message: z.object({ role: z.literal('user'), timestamp: z.number() }) });

/** When the last message of the user in a session's file was sent. Undefined if it has none or cannot be read. */
export async function lastUserMessageAt(path: string): Promise<number | undefined> {
  const text = await readFile(path, 'utf8').catch(() => '');
  for (const line of text.split('\n').reverse()) {
    const entry = userEntrySchema.safeParse(parseJson(line)).data;
    if (entry) return entry.message.timestamp;
  }
  return undefined;
}
