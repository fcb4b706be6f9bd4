import { resolve } from 'node:path';
import { typedMessage } from '../../../shared/contract/agents/rows';
import type { Approval, RowBody, ToolKind, ToolState } from '../../../shared/contract/agents/transcript';
import type { Failure } from '../../../shared/contract/agents/turns';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import { parseJson } from '../../platform/lines';
import { diffstat, shortPath, wholeHunk } from '../kit/edits';
import { failureOf, kindOfHttpStatus } from '../kit/failures';
import type { RowContext } from '../row-context';
import type { Item, TurnError } from './protocol';
import { bareCommand } from './shell-wrapper';

export interface ItemRow {
  body: RowBody;
  detail?: string;
}

export function describePatch(
  { changes }: Item,
  cwd: string,
): { title: string; diff: string; added: number; removed: number } {
  const files = changes.map(({ path, kind, diff }) => ({
    path: shortPath(path, cwd),
    // For a file that is added or deleted, `diff` is its content.
    hunks: kind.type === 'update' ? diff.replace(/\n$/, '') : wholeHunk(diff, kind.type === 'add' ? '+' : '-'),
  }));
  const diff = files
    .map(({ path, hunks }) => (files.length > 1 ? `--- ${path}\n+++ ${path}\n${hunks}` : hunks))
    .join('\n');
  return {
    title: files.map(({ path }) => path).join(', '),
    diff,
    ...diffstat(files.map(({ hunks }) => hunks).join('\n')),
  };
}

function describeCommand({ command, commandActions }: Item, cwd: string): [ToolKind, string] {
  const [action, ...more] = commandActions;
  if (action?.type === 'read' && action.path && more.length === 0) return ['read', shortPath(action.path, cwd)];
  if (action?.type === 'search' && action.query && more.length === 0) return ['search', action.query];
  return ['run', bareCommand(command)];
}

/** The row for an item. Text gets a row only when it is complete. */
export function rowOf(item: Item, isComplete: boolean, { cwd, keepImage, findRow }: RowContext): ItemRow | undefined {
  const textRow = (kind: 'said' | 'thought' | 'note', text: string): ItemRow | undefined =>
    isComplete && text.trim() ? { body: { kind, text } } : undefined;
  const status = item.status ?? (isComplete ? 'completed' : 'inProgress');
  const state: ToolState = status === 'inProgress' ? 'active' : status === 'completed' ? 'ok' : 'error';
  const isDenied = status === 'declined' || /^user (rejected|cancelled) MCP/.test(item.error?.message ?? '');
  // A denial that went through Muster has the user's reason.
  const approval: Approval | undefined = isDenied ? { ...findRow(item.id)?.approval, state: 'denied' } : undefined;
  const call = (tool: ToolKind, title: string, detail?: string, files: string[] = []): ItemRow => ({
    body: {
      kind: 'tool',
      tool,
      title: title.slice(0, MAX_TITLE_CHARS),
      state,
      exitCode: item.exitCode,
      ...(approval && { approval }),
      ...(files.length > 0 && { files }),
    },
    detail,
  });

  switch (item.type) {
    case 'userMessage': {
      const text = item.content.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n');
      return { body: typedMessage(item.id, text) };
    }
    case 'agentMessage':
      return textRow('said', item.text);
    case 'plan':
      return isComplete ? { body: { kind: 'said', text: item.text, isPlan: true } } : undefined;
    case 'reasoning':
      return textRow('thought', item.summary.join('\n\n'));
    case 'contextCompaction':
      return textRow('note', 'Conversation compacted');
    case 'commandExecution':
      return call(...describeCommand(item, cwd), item.aggregatedOutput);
    case 'fileChange': {
      const { title, diff, ...stat } = describePatch(item, cwd);
      const { body } = call(
        'edit',
        title,
        undefined,
        item.changes.map(({ path }) => resolve(cwd, path)),
      );
      return { body: state === 'ok' ? { ...body, ...stat } : body, detail: diff };
    }
    case 'mcpToolCall':
    case 'dynamicToolCall': {
      const output = item.error?.message ?? item.result?.content.map(({ text }) => text).join('\n');
      const images = item.result?.content.flatMap(
        ({ data, mimeType }) => (data && mimeType && keepImage(mimeType, data)) || [],
      );
      return call('other', [item.server, item.tool].filter(Boolean).join(': '), output, images);
    }
    case 'collabAgentToolCall':
      return item.prompt ? call('agent', item.prompt) : call('other', `subagents: ${item.tool}`);
    case 'subAgentActivity':
      return item.kind === 'started' ? call('agent', item.agentPath) : undefined;
    case 'webSearch':
      return call('search', item.query);
    case 'imageView':
      return call('read', shortPath(item.path, cwd), undefined, [resolve(cwd, item.path)]);
    case 'imageGeneration':
      return call('other', 'image generation', undefined, item.savedPath ? [item.savedPath] : []);
    default:
      return undefined;
  }
}

export function classifyFailure(error: TurnError | undefined, at: number): Failure {
  const info = error?.codexErrorInfo;
  const said = error?.message ?? 'The turn failed.';
  // For a refusal that it does not know, Codex passes on the server's whole answer.
  const inner = (parseJson(said) as { error?: { message?: unknown } } | undefined)?.error?.message;
  const message = typeof inner === 'string' ? inner : said;
  if (typeof info === 'object' && info !== null) {
    const [cause] = Object.values(info) as ({ httpStatusCode?: number | null } | null)[];
    return failureOf(kindOfHttpStatus(cause?.httpStatusCode), message, at);
  }
  const patterns: [RegExp, Failure['kind']][] = [
    [/contextWindow/, 'context'],
    [/(usage|Spend)LimitExceeded/, 'quota'],
    [/unauthorized/, 'auth'],
    [/rateLimitExceeded|Overloaded|Unavailable|internalServerError/, 'capacity'],
  ];
  return failureOf(patterns.find(([pattern]) => pattern.test(String(info)))?.[1] ?? 'other', message, at);
}
