// How the result of a command is parsed when another host sends it.
import { z } from 'zod';
import { agentSchema } from '../../../../shared/contract/agents/schemas';
import { liveTextSchema, type Row, rowPositionShape, rowSchema } from '../../../../shared/contract/agents/transcript';
import { issueTicket, readPage } from '../../../../shared/contract/agents/view-commands';
import type { Command } from '../../../../shared/contract/command';
import { presenceSchema } from '../../../../shared/contract/mesh/schemas';
import { parse } from '../../../../shared/contract/parse';
import { changesSchema } from '../../../../shared/contract/review/schemas';
import { hostPresenceSchema, peerAgentSchema } from '../presence/payloads';

const UNREADABLE = 'Muster cannot show this entry. The other host may run a newer version.';

/** A row that cannot be read keeps its place as a note, so that the rest of the transcript still shows. */
const unreadableRow = z
  .object(rowPositionShape)
  .transform((position): Row => ({ ...position, kind: 'note', text: UNREADABLE }));

export const peerRowsSchema = z.array(z.union([rowSchema, unreadableRow]));

export const peerLiveSchema = z
  .array(liveTextSchema.optional().catch(undefined))
  .transform((all) => all.filter((live) => live !== undefined));

/** By a command's output schema, the stricter or more tolerant one that replaces it. */
const REPLACEMENTS = new Map<z.ZodType, z.ZodType>([
  [agentSchema, peerAgentSchema],
  [presenceSchema, hostPresenceSchema],
  [readPage.output, readPage.output.extend({ rows: peerRowsSchema, late: peerRowsSchema, live: peerLiveSchema })],
  // These go on ssh's command line and into an HTTP header.
  [issueTicket.output, z.object({ port: z.number().int().min(1).max(65_535), ticket: z.string().regex(/^[\w-]+$/) })],
  // Release 0.1.0 sends neither field.
  [
    changesSchema,
    changesSchema
      .partial({ base: true, submodules: true })
      .transform(({ base, submodules = [], ...changes }) => ({ ...changes, base: base ?? changes.from, submodules })),
  ],
]);

/** Throws `invalid` for a result that does not match. Unknown fields are dropped. */
export function parsePeerResult<Declared extends Command>(
  { output }: Declared,
  result: unknown,
): z.output<Declared['output']> {
  return parse(REPLACEMENTS.get(output) ?? output, result) as z.output<Declared['output']>;
}
