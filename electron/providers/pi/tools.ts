import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { RowBody, ToolKind } from '../../../shared/contract/agents/transcript';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import { diffstat, shortPath, wholeHunk } from '../kit/edits';
import { lookUp } from '../kit/look-up';
import type { DriverContext } from '../provider';
import { APPROVAL_TITLES, type RequestDescription, SESSION_SCOPES } from '../requests';
import type { Call, ToolResult } from './protocol';

/** Each tool's kind, and the field of its input that says what it acts on. */
const TOOLS: Record<string, [ToolKind, string]> = {
  bash: ['run', 'command'],
  read: ['read', 'path'],
  ls: ['read', 'path'],
  grep: ['search', 'pattern'],
  find: ['search', 'pattern'],
  edit: ['edit', 'path'],
  write: ['edit', 'path'],
};

const editsSchema = z.array(z.object({ oldText: z.string(), newText: z.string() })).catch([]);

type ToolBody = Extract<RowBody, { kind: 'tool' }>;

/** Pi takes all these spellings, and the mode's grant must judge the file that it will really write. */
function fileAt(given: string, cwd: string): string {
  const path = given
    .trim()
    .replace(/^@/, '')
    .replace(/^~(?=\/|$)/, homedir());
  return resolve(
    cwd,
    path.startsWith('file:///') && !path.includes('%2') ? fileURLToPath(path) : path.replace(/^file:/, '/'),
  );
}

export function callBody({ toolName, input }: Call, cwd: string): ToolBody {
  const [tool, field] = lookUp(TOOLS, toolName) ?? ['other', ''];
  const subject = input[field];
  const active = { kind: 'tool', tool, state: 'active' } as const;
  if (typeof subject !== 'string') return { ...active, title: toolName.replace(/^mcp__/, '').replace('__', ': ') };
  if (field !== 'path') return { ...active, title: subject.slice(0, MAX_TITLE_CHARS) };
  const path = fileAt(subject, cwd);
  return { ...active, title: shortPath(path, cwd), ...(tool === 'edit' && { files: [path] }) };
}

export function proposedDiff({ toolName, input }: Call): string | undefined {
  if (toolName === 'write') return wholeHunk(String(input.content ?? ''), '+');
  const hunks = editsSchema
    .parse(input.edits)
    .flatMap(({ oldText, newText }) => [wholeHunk(oldText, '-'), wholeHunk(newText, '+')]);
  return toolName === 'edit' ? hunks.join('\n') : undefined;
}

export const outputOf = (result: ToolResult | undefined): string =>
  result?.content.map(({ text }) => text).join('\n') ?? '';

export function finished(
  call: ToolBody,
  result: ToolResult | undefined,
  isError: boolean,
  { keepImage }: Pick<DriverContext, 'keepImage'>,
): { body: RowBody; detail?: string } {
  if (call.tool === 'edit' && !isError) {
    const diff = result?.details?.patch.replace(/^--- .*\n\+\+\+ .*\n/, '').trimEnd();
    return { body: { ...call, state: 'ok', ...(diff && diffstat(diff)) }, detail: diff };
  }
  const images = result?.content.flatMap(({ data, mimeType }) => (data && keepImage(mimeType, data)) || []) ?? [];
  const exitCode = result?.structuredContent?.exit_code;
  return {
    body: {
      ...call,
      added: undefined,
      removed: undefined,
      state: isError ? 'error' : 'ok',
      exitCode,
      ...(images.length > 0 && { files: images }),
    },
    detail: outputOf(result),
  };
}

export function describeCall(call: Call, { tool, title }: ToolBody): RequestDescription {
  const command = tool === 'run' ? String(call.input.command) : undefined;
  const diff = proposedDiff(call);
  const detail = diff ?? command ?? JSON.stringify(call.input, undefined, 2);
  return {
    kind: 'approval',
    title: APPROVAL_TITLES[tool],
    summary: title,
    detail: detail === title ? undefined : detail,
    isDiff: diff !== undefined,
    command,
    sessionScope: tool === 'edit' ? SESSION_SCOPES.edits : SESSION_SCOPES.alike,
  };
}
