// Codex gives no item for a call that its own sandbox refuses before it starts. Only the thread's file has such a call.
import { resolve } from 'node:path';
import { z } from 'zod';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { shortPath } from '../kit/edits';
import { optionalText } from '../kit/schemas';
import { MAX_LINE_BYTES } from '../session-files';
import type { ItemRow } from './items';
import type { Context } from './memory';

/** Of a file that has not been read before, only the end can be from this launch. */
const TAIL_BYTES = 2_000_000;
const CALL_OR_OUTPUT = /"type":"response_item","payload":\{"type":"(function|custom_tool)_call/;
const COMPLETED_ITEM = /"type":"item_completed".*?"item":\{"type":"\w+","id":"([^"]+)"/;
const TURN_END = /"type":"event_msg","payload":\{"type":"(task_complete|turn_aborted)"/;
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const FAILED = /^(?:Process exited with code|Exit code:) [1-9]|^(?:patch rejected|\w+ (?:verification )?failed)/m;

const lineSchema = z.object({
  timestamp: z.string().transform(Date.parse),
  payload: z.object({
    call_id: z.string(),
    name: optionalText,
    input: optionalText,
    arguments: optionalText,
    output: optionalText,
  }),
});
type Payload = z.output<typeof lineSchema>['payload'];

const commandSchema = z.object({ cmd: optionalText, command: optionalText });

function rowOf({ name, input = '', arguments: given = '' }: Payload, output: string, cwd: string): ItemRow | undefined {
  const failed = { kind: 'tool', state: 'error' } as const;
  if (name === 'apply_patch') {
    const files = [...input.matchAll(PATCHED_FILE)].map(([, path = '']) => resolve(cwd, path));
    const title = files.map((path) => shortPath(path, cwd)).join(', ');
    return { body: { ...failed, tool: 'edit', title: title.slice(0, MAX_TITLE_CHARS), files }, detail: output };
  }
  const { cmd, command = cmd } = commandSchema.safeParse(parseJson(given)).data ?? {};
  return command
    ? { body: { ...failed, tool: 'run', title: command.slice(0, MAX_TITLE_CHARS) }, detail: output }
    : undefined;
}

/** Gives a row to each call since the last look that has failed with no item. */
export function addRefusedCalls(context: Context): void {
  const { launch } = context.memory;
  const path = context.session?.transcriptPath;
  const size = path && launch.refusedSince !== undefined ? sizeOf(path) : undefined;
  if (!path || !size) return;
  let offset = launch.refusedRead?.path === path ? launch.refusedRead.offset : Math.max(0, size - TAIL_BYTES);
  const open = new Map<string, Payload>();
  for (const { text = '', end } of linesFrom(path, offset, MAX_LINE_BYTES)) {
    const start = text.slice(0, 400);
    if (TURN_END.test(start)) open.clear();
    open.delete(COMPLETED_ITEM.exec(start)?.[1] ?? '');
    const line = CALL_OR_OUTPUT.test(start) ? lineSchema.safeParse(parseJson(text)).data : undefined;
    if (line && line.timestamp >= (launch.refusedSince ?? 0)) {
      const { call_id: key, name, output = '' } = line.payload;
      const call = open.get(key);
      if (name) open.set(key, line.payload);
      else open.delete(key);
      const row = call && FAILED.test(output) && !context.findRow(key) && rowOf(call, output, context.cwd);
      if (row) context.emit({ type: 'row', key, ...row, at: line.timestamp });
    }
    // A call is read again until it has its output.
    if (open.size === 0) offset = end;
  }
  launch.refusedRead = { path, offset };
}
