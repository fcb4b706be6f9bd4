import { typedMessage } from '../../../shared/contract/agents/rows';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { MAX_LINE_BYTES } from '../session-files';
import type { Context } from './memory';
import { entriesOf, parseRecord } from './records';

/** Reads what another process added to the session since the last launch ended. That is history, so it opens no turn. */
export function readExternalTurns(context: Context): void {
  const { memory } = context;
  const path = context.session?.transcriptPath;
  const offset = memory.isFileLeft && path !== undefined ? memory.offsets[path] : undefined;
  memory.isFileLeft = undefined;
  if (path === undefined || offset === undefined || (sizeOf(path) ?? 0) <= offset) return;
  const calls = new Set<string>();
  for (const { text, end } of linesFrom(path, offset, MAX_LINE_BYTES)) {
    memory.offsets[path] = end;
    const record = parseRecord(text ?? '');
    const at = record?.timestamp;
    for (const entry of record ? entriesOf(record, context) : []) {
      if (entry.type === 'end') continue;
      const { key } = entry;
      if (entry.type === 'prompt') context.emit({ type: 'row', key, at, body: typedMessage(key, entry.text) });
      else context.emit({ ...entry, at });
      if (entry.type === 'row' && entry.body.kind === 'tool') calls.add(key);
    }
  }
  for (const key of calls) {
    const call = context.findRow(key);
    if (call?.kind === 'tool' && call.state === 'active')
      context.emit({ type: 'row', key, body: { ...call, state: 'unsettled' } });
  }
}
