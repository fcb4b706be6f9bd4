import { resolve } from 'node:path';
import { structuredPatch } from 'diff';
import type { RowBody, ToolKind, ToolState } from '../../../shared/contract/agents/transcript';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import { diffstat, shortPath, wholeHunk } from '../kit/edits';
import { lookUp } from '../kit/look-up';
import { todoList } from '../kit/todos';
import { APPROVAL_TITLES, type RequestDescription, SESSION_SCOPES } from '../requests';
import type { RowContext } from '../row-context';
import type { ToolCall } from './protocol';

/** Past this a diff is shown as the whole old text replaced by the whole new one. */
const DIFF_MS = 200;

const KINDS: Record<string, ToolKind> = {
  execute: 'run',
  read: 'read',
  fetch: 'read',
  search: 'search',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
};
const STATES: Record<string, ToolState> = { completed: 'ok', failed: 'error' };

type Call = Extract<RowBody, { kind: 'tool' }>;

const textIn = (input: ToolCall['rawInput'], ...fields: string[]): string | undefined =>
  fields.map((field) => input?.[field]).find((value) => typeof value === 'string');

function hunksOf(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_MS });
  if (!patch) return `${wholeHunk(before, '-')}\n${wholeHunk(after, '+')}`;
  return patch.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}

function diffOf({ content = [], rawInput }: ToolCall): string | undefined {
  const diffs = content
    .filter(({ type }) => type === 'diff')
    .map(({ oldText = '', newText = '' }) => hunksOf(oldText, newText));
  const written = textIn(rawInput, 'content');
  return diffs.length > 0 ? diffs.join('\n') : written && wholeHunk(written, '+');
}

export const outputOf = ({ content = [] }: ToolCall): string =>
  content.flatMap((part) => part.content?.text ?? []).join('\n');

/** An update has only the fields that changed, so the rest comes from the call's row. */
function merged(call: ToolCall, { cwd, findRow }: RowContext): Call {
  const row = findRow(call.toolCallId);
  const known = row?.kind === 'tool' ? row : undefined;
  const isSubagent = textIn(call.rawInput, 'subagent_type') !== undefined;
  const tool =
    isSubagent || known?.tool === 'agent'
      ? 'agent'
      : call.kind
        ? (lookUp(KINDS, call.kind) ?? 'other')
        : (known?.tool ?? 'other');
  const paths = [...(call.locations ?? []), ...(call.content ?? [])].flatMap(({ path }) =>
    path ? resolve(cwd, path) : [],
  );
  const files = [...new Set(paths)];
  const subject = {
    run: textIn(call.rawInput, 'command'),
    search: textIn(call.rawInput, 'pattern', 'query'),
    agent: textIn(call.rawInput, 'description'),
    edit: files.map((path) => shortPath(path, cwd)).join(', '),
    read: files[0] && shortPath(files[0], cwd),
    other: undefined,
  }[tool];
  // The title of a finished call often names its result.
  const title = subject || (lookUp(STATES, call.status) && known?.title) || call.title || known?.title || 'a tool';
  return {
    ...known,
    kind: 'tool',
    tool,
    title: title.slice(0, MAX_TITLE_CHARS),
    state: lookUp(STATES, call.status) ?? known?.state ?? 'active',
    ...(tool === 'edit' && files.length > 0 && { files }),
  };
}

export function rowOf(call: ToolCall, context: RowContext): { body: RowBody; detail?: string } | undefined {
  const todos = todoList(call.rawInput?.todos);
  if (todos) return { body: todos };
  if (context.findRow(call.toolCallId)?.kind === 'note') return undefined;
  const body = merged(call, context);
  const isEdit = body.tool === 'edit' && body.state !== 'error';
  const diff = isEdit ? diffOf(call) : undefined;
  if (diff) return { body: { ...body, ...diffstat(diff) }, detail: diff };
  // The text of a new file comes only while its call is active.
  if (body.state === 'active' || (isEdit && body.added !== undefined)) return { body };
  const images = (call.content ?? []).flatMap(
    ({ content: { data, mimeType } = {} }) => (data && mimeType && context.keepImage(mimeType, data)) || [],
  );
  const exitCode = call.rawOutput?.metadata.exit;
  return {
    body: {
      ...body,
      added: undefined,
      removed: undefined,
      exitCode,
      state: exitCode ? 'error' : body.state,
      ...(images.length > 0 && { files: images }),
    },
    detail: outputOf(call),
  };
}

/** `files` are those that it would change, if it is an edit. */
export function describeCall(
  call: ToolCall,
  canRemember: boolean,
  context: RowContext,
): { described: RequestDescription; files?: string[] } {
  const { tool, title, files } = merged({ ...call, status: undefined }, context);
  const command = tool === 'run' ? textIn(call.rawInput, 'command') : undefined;
  const diff = tool === 'edit' ? diffOf(call) : undefined;
  const detail = diff ?? command ?? (outputOf(call) || JSON.stringify(call.rawInput, undefined, 2));
  const folder = textIn(call.rawInput, 'workdir', 'cwd', 'dir_path', 'directory');
  // After a link, `..` does not lead back.
  const isOwn = !folder || (resolve(context.cwd, folder) === context.cwd && !folder.split('/').includes('..'));
  const elsewhere = command && !isOwn ? folder : undefined;
  return {
    files,
    described: {
      kind: 'approval',
      title: APPROVAL_TITLES[tool],
      summary: title,
      detail: elsewhere ? `In ${elsewhere}\n${command}` : detail === title ? undefined : detail,
      isDiff: diff !== undefined,
      command: elsewhere ? undefined : command,
      sessionScope: canRemember ? SESSION_SCOPES.alike : undefined,
    },
  };
}
