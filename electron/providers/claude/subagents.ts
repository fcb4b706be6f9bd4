import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { linesFrom, namesIn } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { MAX_LINE_BYTES } from '../session-files';
import type { Context } from './memory';
import { entriesOf, parseRecord, type SessionRecord } from './records';

const metaSchema = z.object({ toolUseId: z.string() });

/** Reads the files of the TUI's subagents. Their rows are upserted, so a new host may start each from the top. */
export class Subagents {
  private readonly context: Context;
  private readonly onRecord: (record: SessionRecord, agentId: string) => void;
  private readonly offsets = new Map<string, number>();

  constructor(context: Context, onRecord: Subagents['onRecord']) {
    this.context = context;
    this.onRecord = onRecord;
  }

  read(): void {
    const { context, offsets } = this;
    const folder = join(context.session?.transcriptPath?.replace(/\.jsonl$/, '') ?? '', 'subagents');
    for (const name of namesIn(folder).filter((file) => file.endsWith('.jsonl'))) {
      const path = join(folder, name);
      try {
        const parentKey = metaSchema.parse(
          parseJson(readFileSync(path.replace(/\.jsonl$/, '.meta.json'), 'utf8')),
        ).toolUseId;
        const call = context.findRow(parentKey);
        if (call?.kind !== 'tool' || call.state !== 'active') continue;
        for (const { text, end } of linesFrom(path, offsets.get(path) ?? 0, MAX_LINE_BYTES)) {
          offsets.set(path, end);
          const record = parseRecord(text ?? '');
          if (!record) continue;
          for (const entry of entriesOf({ ...record, isSidechain: false }, context))
            if (entry.type === 'row') context.emit({ ...entry, parentKey, at: record.timestamp });
          this.onRecord(record, name.replace(/^agent-|\.jsonl$/g, ''));
        }
      } catch {
        // Its .meta.json is not written yet. The next status report reads it again.
      }
    }
  }
}
