import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { RowBody } from '../../../shared/contract/agents/transcript';
import type { Failure, Outcome } from '../../../shared/contract/agents/turns';
import { parseJson } from '../../platform/lines';
import { diffstat } from '../kit/edits';
import { failureOf, kindOfHttpStatus } from '../kit/failures';
import { optionalText } from '../kit/schemas';
import type { RowContext } from '../row-context';
import { TASK_TOOLS, type TaskMemory, tasksAfter } from './tasks';
import { callBody, madeDiff } from './tools';

const blockSchema = z.object({
  type: z.string(),
  text: z.string().catch(''),
  thinking: z.string().catch(''),
  id: z.string().catch(''),
  name: z.string().catch(''),
  input: z.record(z.string(), z.unknown()).catch({}),
  tool_use_id: z.string().catch(''),
  is_error: z.boolean().catch(false),
  content: z.unknown().optional(),
  source: z.object({ media_type: z.string(), data: z.string() }).optional().catch(undefined),
});
type Block = z.output<typeof blockSchema>;

const contentSchema = z.preprocess(
  (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content),
  z.array(blockSchema),
);

const count = z.number().catch(0);
export const usageSchema = z
  .object({
    input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    cache_creation: z.object({ ephemeral_1h_input_tokens: count }).optional().catch(undefined),
    output_tokens: count,
  })
  .transform((usage) => ({
    input: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
    cacheWriteHour: usage.cache_creation?.ephemeral_1h_input_tokens,
  }))
  .optional()
  .catch(undefined);

const flag = z.boolean().catch(false);
const recordSchema = z.object({
  type: z.enum(['user', 'assistant', 'system', 'attachment']),
  uuid: z.string(),
  timestamp: z.string().transform(Date.parse).pipe(z.number()),
  subtype: z.string().catch(''),
  content: z.string().catch(''),
  message: z
    .object({ content: contentSchema, id: z.string().optional(), model: optionalText, usage: usageSchema })
    .catch({ content: [] }),
  attachment: z
    .object({ type: z.literal('queued_command'), prompt: contentSchema })
    .optional()
    .catch(undefined),
  toolUseResult: z.unknown().optional(),
  isMeta: flag,
  isSidechain: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  error: z.string().catch(''),
  apiErrorStatus: z.number().optional().catch(undefined),
  quotaLimits: z.object({ resetsAt: z.number() }).optional().catch(undefined),
  preventContinuation: flag,
  promptSubmitEnding: z
    .object({ ending: z.object({ reason: z.string() }) })
    .optional()
    .catch(undefined),
  pendingBackgroundAgentCount: z.number().catch(0),
});
export type SessionRecord = z.output<typeof recordSchema>;

export type Entry =
  | { type: 'row'; key: string; body: RowBody; detail?: string }
  /** What the user or Muster submitted. A command of the TUI is not for the model. */
  | { type: 'prompt'; key: string; text: string; isCommand: boolean }
  /** With `isRefusal` the user's hook refused a prompt. A turn that the prompt was to join continues. */
  | { type: 'end'; outcome: Outcome; failure?: Failure; isRefusal?: boolean };

type EntryContext = RowContext & { memory: TaskMemory };

/** A line of a session's file, unless it is bookkeeping or of a shape that is not known. */
export const parseRecord = (line: string): SessionRecord | undefined => asRecord(parseJson(line));

export const asRecord = (value: unknown): SessionRecord | undefined => recordSchema.safeParse(value).data;

/** A line of the stream, which is the file's record under other names. */
export function streamedRecord(line: Record<string, unknown>, at: number): SessionRecord | undefined {
  return recordSchema.safeParse({
    ...line,
    timestamp: new Date(at).toISOString(),
    toolUseResult: line.tool_use_result,
    isApiErrorMessage: line.is_api_error_message,
    apiErrorStatus: line.api_error_status,
    preventContinuation: line.prevent_continuation,
    promptSubmitEnding: { ending: line.prompt_submit_outcome },
  }).data;
}

/** A 429 that is temporary, unless a gateway's message says that something is used up. */
const THROTTLE = /not your usage limit|Request rejected \(429\)(?!.*(quota|usage limit|budget|credit|spend))/is;

export function classifyFailure(error: string | undefined, message: string, at: number, httpStatus?: number): Failure {
  const kinds: Record<string, Failure['kind']> = {
    authentication_failed: 'auth',
    oauth_org_not_allowed: 'auth',
    rate_limit: 'quota',
    billing_error: 'quota',
    overloaded: 'capacity',
    server_error: 'capacity',
  };
  if (THROTTLE.test(message)) return failureOf('capacity', message, at);
  const isContext = /prompt is too long|context (window|limit)/i.test(message);
  const status = httpStatus ?? Number(/API Error: (\d{3})/.exec(message)?.[1]);
  return failureOf(isContext ? 'context' : (kinds[error ?? ''] ?? kindOfHttpStatus(status)), message, at);
}

/** A prompt as it was typed: Claude wraps a long paste in tags. */
export const withoutPasteTags = (prompt: string): string =>
  prompt.replace(/\n{0,2}<pasted_content id="\w+">|\n<\/pasted_content id="\w+">/g, '').trim();

const textOf = (blocks: Block[]): string =>
  blocks.flatMap(({ type, text }) => (type === 'text' ? text : type === 'image' ? '[Image]' : [])).join('\n');

function tagged(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? undefined : text.slice(start + tag.length + 2, end);
}

const note = (key: string, text: string): Entry[] =>
  text.trim()
    ? [{ type: 'row', key, body: { kind: 'note', text: stripVTControlCharacters(text).trim().slice(0, 4000) } }]
    : [];

export function entriesOf(record: SessionRecord, context: EntryContext): Entry[] {
  const { type, uuid, subtype, message } = record;
  if (record.isMeta || record.isSidechain || record.isCompactSummary) return [];
  if (record.isApiErrorMessage) {
    const failure = classifyFailure(record.error, textOf(message.content), record.timestamp, record.apiErrorStatus);
    const resetsAt = (record.quotaLimits?.resetsAt ?? 0) * 1000;
    if (failure.kind === 'quota' && resetsAt > record.timestamp) failure.retryAt = resetsAt;
    return [{ type: 'end', outcome: 'failed', failure }];
  }
  if (type === 'assistant')
    return message.content.flatMap((block, index) => assistantEntries(block, `${uuid}:${index}`, context));
  if (type === 'attachment')
    return record.attachment ? userEntries(textOf(record.attachment.prompt), uuid, context) : [];
  if (type === 'user') {
    const results = message.content.filter((block) => block.type === 'tool_result');
    return [
      ...results.flatMap((block) => resultEntries(block, record.toolUseResult, context)),
      ...userEntries(textOf(message.content), uuid, context),
    ];
  }
  if (subtype === 'turn_duration')
    return record.pendingBackgroundAgentCount > 0 ? [] : [{ type: 'end', outcome: 'completed' }];
  if (subtype === 'local_command') return userEntries(record.content, uuid, context);
  if (subtype === 'informational') return noticeEntries(record);
  if (subtype === 'compact_boundary') return note(uuid, 'Conversation compacted');
  return subtype === 'model_fallback' ? note(uuid, record.content || 'Claude fell back to another model') : [];
}

function noticeEntries({ uuid, content, timestamp, preventContinuation, promptSubmitEnding }: SessionRecord): Entry[] {
  if (!promptSubmitEnding && !(preventContinuation && content.startsWith('UserPromptSubmit')))
    return note(uuid, content);
  const reason = promptSubmitEnding?.ending.reason ?? content;
  const failure = failureOf('other', `Your UserPromptSubmit hook refused the prompt: ${reason}`, timestamp);
  return [...note(uuid, failure.message), { type: 'end', outcome: 'failed', failure, isRefusal: true }];
}

function assistantEntries(block: Block, key: string, { cwd, findRow }: EntryContext): Entry[] {
  if (block.type === 'tool_use') {
    // Read again, a call that has finished must not become active once more.
    if (findRow(block.id) || TASK_TOOLS.includes(block.name)) return [];
    return [{ type: 'row', key: block.id, body: callBody(block.name, block.input, cwd) }];
  }
  const [kind, text] =
    block.type === 'thinking' ? (['thought', block.thinking] as const) : (['said', block.text] as const);
  // Claude puts this filler into the file when it resumes after an unanswered prompt.
  return text.trim() && text !== 'No response requested.' ? [{ type: 'row', key, body: { kind, text } }] : [];
}

function resultEntries(block: Block, result: unknown, { findRow, keepImage, memory }: EntryContext): Entry[] {
  const key = block.tool_use_id;
  const call = findRow(key);
  const tasks = !call && tasksAfter(result, key, memory);
  if (tasks) return [{ type: 'row', ...tasks }];
  if (call?.kind !== 'tool') return [];
  // A background subagent's call ends with its notification.
  if ((result as { isAsync?: unknown } | null | undefined)?.isAsync === true) return [];
  const diff = call.tool === 'edit' && !block.is_error ? madeDiff(result) : undefined;
  const content = contentSchema.catch([]).parse(block.content);
  const output = textOf(content);
  const images = content.flatMap(({ source }) => (source && keepImage(source.media_type, source.data)) || []);
  const exitCode = call.tool === 'run' ? exitCodeOf(block, output, result) : undefined;
  const body: RowBody = {
    ...call,
    state: block.is_error ? 'error' : 'ok',
    exitCode,
    ...(diff !== undefined && diffstat(diff)),
    ...(images.length > 0 && { files: call.files ?? images }),
  };
  return [{ type: 'row', key, body, detail: diff ?? output }];
}

/** Claude gives the exit code only of a command that failed. A refused or still running command has none. */
function exitCodeOf({ is_error: isError }: Block, output: string, result: unknown): number | undefined {
  if (isError) return Number(/^Exit code (\d+)/.exec(output)?.[1]) || undefined;
  const { backgroundTaskId, returnCodeInterpretation } = (result ?? {}) as Record<string, unknown>;
  return backgroundTaskId || returnCodeInterpretation ? undefined : 0;
}

/** The end of a subagent, or of a command that ran in the background. */
export function taskEntries(
  key: string,
  { callKey = '', status, summary = '', result }: Partial<Record<'callKey' | 'status' | 'summary' | 'result', string>>,
  { findRow }: EntryContext,
): Entry[] {
  const call = findRow(callKey);
  if (call?.kind !== 'tool' || call.tool !== 'agent') return note(key, summary);
  return [
    { type: 'row', key: callKey, body: { ...call, state: status === 'completed' ? 'ok' : 'error' }, detail: result },
  ];
}

function userEntries(text: string, key: string, context: EntryContext): Entry[] {
  const opening = /^<([a-z-]+)>/.exec(text)?.[1] ?? '';
  if (text.trim() === '') return [];
  if (/^\[Request interrupted by user[^\]]*\]$/.test(text)) return [{ type: 'end', outcome: 'interrupted' }];
  if (opening === 'task-notification') {
    const [callKey, status, summary, result] = ['tool-use-id', 'status', 'summary', 'result'].map((tag) =>
      tagged(text, tag),
    );
    return taskEntries(key, { callKey, status, summary, result }, context);
  }
  if (opening.startsWith('command-')) {
    const command = `${tagged(text, 'command-name') ?? ''} ${tagged(text, 'command-args') ?? ''}`.trim();
    return [{ type: 'prompt', key, text: command, isCommand: true }];
  }
  if (opening === 'bash-input')
    return [{ type: 'prompt', key, text: `!${tagged(text, opening) ?? ''}`, isCommand: true }];
  if (/^(local-command|bash)-std/.test(opening))
    return note(key, `${tagged(text, opening) ?? ''}\n${tagged(text, 'bash-stderr') ?? ''}`);
  return [{ type: 'prompt', key, text: withoutPasteTags(text), isCommand: false }];
}
