import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { linesFrom, namesIn, watchFolder } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { MAX_LINE_BYTES } from '../session-files';
import type { Context } from './memory';
import { entriesOf, parseRecord, type SessionRecord } from './records';

const metaSchema = z.object({ toolUseId: z.string() });

export const subagentsFolder = ({ session }: Context): string =>
  join(session?.transcriptPath?.replace(/\.jsonl$/, '') ?? '', 'subagents');

/** Reads the files of the TUI's subagents. Their rows are upserted, so a new host may start each from the top. */
export class Subagents {
  private readonly context: Context;
  private readonly onRecord: (record: SessionRecord, agentId: string) => void;
  private readonly offsets = new Map<string, number>();
  private readonly endedCalls = new Set<string>();
  private watching: { folder: string; stop(): void } | undefined;

  constructor(context: Context, onRecord: Subagents['onRecord']) {
    this.context = context;
    this.onRecord = onRecord;
  }

  /** Claude may write a subagent's last lines after it has reported its end, so its file is followed from then on. */
  onCallEnded(key: string): void {
    const { context } = this;
    const folder = subagentsFolder(context);
    this.endedCalls.add(key);
    if (this.watching?.folder === folder) return;
    this.watching?.stop();
    this.watching = { folder, stop: watchFolder(folder, () => context.atomically(() => this.read())) };
  }

  dispose(): void {
    this.watching?.stop();
  }

  read(): void {
    const { context, offsets } = this;
    const folder = subagentsFolder(context);
    for (const name of namesIn(folder).filter((file) => file.endsWith('.jsonl'))) {
      const path = join(folder, name);
      try {
        const parentKey = metaSchema.parse(
          parseJson(readFileSync(path.replace(/\.jsonl$/, '.meta.json'), 'utf8')),
        ).toolUseId;
        const call = context.findRow(parentKey);
        if (call?.kind !== 'tool' || (call.state !== 'active' && !this.endedCalls.has(parentKey))) continue;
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
