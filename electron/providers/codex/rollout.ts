// A thread's own file. An app-server would read it too, but writes to Codex's databases whenever it starts.

import { quote } from 'shell-quote';
import { z } from 'zod';
import { typedMessage } from '../../../shared/contract/agents/rows';
import { parseJson } from '../../platform/lines';
import { optionalNumber, optionalText } from '../kit/schemas';
import type { ReaderContext, SessionEvent } from '../session-files';
import { classifyFailure, rowOf } from './items';
import { itemSchema } from './protocol';

const list = <Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> => z.array(item).catch([]);

const storedItemSchema = z.looseObject({
  type: z.string(),
  content: list(z.object({ type: z.string(), text: optionalText })),
  command: list(z.string()),
  parsed_cmd: list(z.looseObject({})),
  changes: z
    .record(z.string(), z.object({ type: z.string(), content: optionalText, unified_diff: optionalText }))
    .catch({}),
});

const lineSchema = z.object({
  timestamp: z.string().transform(Date.parse).pipe(z.number()),
  type: z.string(),
  ordinal: optionalNumber,
  payload: z.object({
    type: optionalText,
    cwd: optionalText,
    model: optionalText,
    approval_policy: optionalText,
    sandbox_policy: z.object({ type: optionalText }).catch({}),
    parent_thread_id: optionalText,
    source: z.unknown().optional(),
    history_base: z.unknown().optional(),
    turn_id: optionalText,
    duration_ms: optionalNumber,
    message: optionalText,
    error: z.object({ message: z.string(), codex_error_info: optionalText }).optional().catch(undefined),
    item: storedItemSchema.optional().catch(undefined),
  }),
});

/** These repeat the items for the model, and are most of the bytes. */
const FOR_THE_MODEL = /^[^{]*\{[^{]*"type":"(response_item|world_state|token_usage_record|compacted)"/;

const CALL = /"type":"response_item","payload":\{"type":"(function_call|custom_tool_call)"/;
const QUESTION = /"name":"request_user_input"/;

const camel = (name: string): string =>
  name.replace(/^./, (first) => first.toLowerCase()).replace(/_(.)/g, (_, next: string) => next.toUpperCase());

/** The item as an app-server gives it. */
function asServerItem(item: z.output<typeof storedItemSchema>): unknown {
  const { type, content, command, changes, parsed_cmd: commandActions } = item;
  return {
    text: content.map((part) => part.text).join(''),
    ...Object.fromEntries(Object.entries(item).map(([name, value]) => [camel(name), value])),
    type: camel(type),
    summary: item.summary_text,
    command: /sh$/.test(command[0] ?? '') && command.length === 3 ? command[2] : quote(command),
    commandActions,
    changes: Object.entries(changes).map(([path, change]) => ({
      path,
      kind: change,
      diff: change.unified_diff ?? change.content,
    })),
  };
}

export function readRollout(line: string, reading: ReaderContext): SessionEvent[] {
  const start = line.slice(0, 200);
  if (CALL.test(start))
    return [{ type: 'facts', facts: { openCall: QUESTION.test(line.slice(0, 400)) ? 'question' : 'tool' } }];
  const record = FOR_THE_MODEL.test(start) ? undefined : lineSchema.safeParse(parseJson(line)).data;
  if (!record) return [];
  const { timestamp: at, payload } = record;
  const { cwd, model, turn_id: turnId = `${at}`, error, item, message } = payload;
  switch (record.type === 'event_msg' ? payload.type : record.type) {
    case 'session_meta': {
      const parentId =
        payload.parent_thread_id ?? /"parent_thread_id":"([\w-]+)"/.exec(JSON.stringify(payload.source ?? ''))?.[1];
      const note = {
        kind: 'note',
        text: 'This is a fork. What came before is in the session that it was forked from.',
      } as const;
      return [
        { type: 'facts', facts: { cwd, parentId }, at },
        ...(payload.history_base ? [{ type: 'row', key: 'base', body: note, at } as const] : []),
      ];
    }
    case 'turn_context': {
      const permissions = [payload.sandbox_policy.type, payload.approval_policy].filter(Boolean).join(', ');
      const neverAsks = payload.approval_policy === 'never';
      return [{ type: 'facts', facts: { cwd, model, permissions, neverAsks, openCall: 'none' }, at }];
    }
    // Written when all the calls of a response have their results.
    case 'token_count':
      return [{ type: 'facts', facts: { openCall: 'none' } }];
    case 'task_started':
      return [{ type: 'turn-started', at }];
    case 'task_complete':
    case 'turn_aborted': {
      const failure =
        error && classifyFailure({ message: error.message, codexErrorInfo: camel(error.codex_error_info ?? '') }, at);
      const outcome = failure ? 'failed' : payload.type === 'task_complete' ? 'completed' : 'interrupted';
      const forkPoint = { sessionId: reading.file.id, id: turnId };
      return [
        { type: 'facts', facts: { forkId: turnId, openCall: 'none' }, at },
        { type: 'turn-ended', key: `turn:${turnId}`, outcome, failure, durationMs: payload.duration_ms, forkPoint, at },
      ];
    }
    // Threads from before items were stored have only these two.
    case 'user_message':
    case 'agent_message': {
      const [key, text] = [`${payload.type}:${at}`, message ?? ''];
      const body = payload.type === 'user_message' ? typedMessage(key, text) : ({ kind: 'said', text } as const);
      return [{ type: 'row', key, at, body }];
    }
    case 'item_completed': {
      const whole = item && itemSchema.safeParse(asServerItem(item)).data;
      const row = whole && rowOf(whole, true, reading);
      return row ? [{ type: 'row', key: whole.id, ...row, at }] : [];
    }
    default:
      return [];
  }
}
