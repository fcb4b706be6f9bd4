import { resolve } from 'node:path';
import { z } from 'zod';
import type { RowBody, ToolKind } from '../../../shared/contract/agents/transcript';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import { isImage } from '../kit/attachments';
import { shortPath, wholeHunk } from '../kit/edits';
import { lookUp } from '../kit/look-up';
import { todoList } from '../kit/todos';

export type ToolInput = Record<string, unknown>;

/** Each tool's kind, and the field of its input that says what it acts on. */
const TOOLS: Record<string, [ToolKind, string]> = {
  Bash: ['run', 'command'],
  PowerShell: ['run', 'command'],
  Read: ['read', 'file_path'],
  WebFetch: ['read', 'url'],
  Grep: ['search', 'pattern'],
  Glob: ['search', 'pattern'],
  WebSearch: ['search', 'query'],
  ToolSearch: ['search', 'query'],
  Edit: ['edit', 'file_path'],
  MultiEdit: ['edit', 'file_path'],
  Write: ['edit', 'file_path'],
  NotebookEdit: ['edit', 'notebook_path'],
  Agent: ['agent', 'description'],
  Task: ['agent', 'description'],
};

export function describeTool(name: string, input: ToolInput, cwd: string): { tool: ToolKind; title: string } {
  const [tool, field] = lookUp(TOOLS, name) ?? ['other', ''];
  const subject = input[field];
  if (typeof subject !== 'string') return { tool, title: name.replace(/^mcp__/, '').replace('__', ': ') };
  return { tool, title: field.endsWith('_path') ? shortPath(subject, cwd) : subject.slice(0, MAX_TITLE_CHARS) };
}

/** The row of a call that has only just been made. */
export function callBody(name: string, input: ToolInput, cwd: string): RowBody {
  const todos = name === 'TodoWrite' ? todoList(input.todos) : undefined;
  if (todos) return todos;
  if (name === 'ExitPlanMode' && typeof input.plan === 'string' && input.plan)
    return { kind: 'said', text: input.plan, isPlan: true };
  const described = describeTool(name, input, cwd);
  const path = input.file_path ?? input.notebook_path;
  const isShown = typeof path === 'string' && (described.tool === 'edit' || isImage(path));
  return { kind: 'tool', ...described, state: 'active', ...(isShown && { files: [resolve(cwd, path)] }) };
}

/** What an edit would do, from its input alone. */
export function proposedDiff({ old_string, new_string, content }: ToolInput): string | undefined {
  const added = new_string ?? content;
  if (typeof added !== 'string') return undefined;
  const body = (text: string, sign: '+' | '-'): string[] => wholeHunk(text, sign).split('\n').slice(1);
  return [...body(typeof old_string === 'string' ? old_string : '', '-'), ...body(added, '+')].join('\n');
}

const count = z.number();
const hunkSchema = z.object({
  oldStart: count,
  oldLines: count,
  newStart: count,
  newLines: count,
  lines: z.array(z.string()),
});
const editResultSchema = z.object({
  structuredPatch: z.array(hunkSchema),
  type: z.string().optional(),
  content: z.string().optional(),
});

/** What an edit did, from its structured result. */
export function madeDiff(result: unknown): string | undefined {
  const edit = editResultSchema.safeParse(result).data;
  if (edit?.type === 'create') return wholeHunk(edit.content ?? '', '+');
  return edit?.structuredPatch
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}
