// What Codex's TUI warns of, for a view that has no TUI.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { capitalised, counted, excerpt } from '../../../shared/util/text';
import type { Connection } from './connection';
import type { Context } from './memory';
import type { HookRun, Notification } from './protocol';

const MAX_CHARS = 500;
/** Codex warns of this on every Linux machine without bubblewrap, though it brings its own and skips nothing. */
const HARMLESS = /will use the bundled bubblewrap/;

const hooksSchema = z.object({
  data: z.array(
    z.object({
      hooks: z.array(z.object({ enabled: z.boolean(), trustStatus: z.string(), sourcePath: z.string() })),
      errors: z.array(z.object({ path: z.string(), message: z.string() })).catch([]),
    }),
  ),
});

function warnOfLaunch(context: Context, text: string): void {
  if (text && !HARMLESS.test(text)) context.emit({ type: 'unavailable', text: excerpt(text, MAX_CHARS) });
}

/** Codex repeats some warnings with every turn, and the key keeps each to one row. */
function warnInTranscript(context: Context, text: string): void {
  const key = `warning:${createHash('sha256').update(text).digest('hex')}`;
  if (text && !context.findRow(key))
    context.emit({ type: 'row', key, body: { kind: 'note', text: excerpt(text, MAX_CHARS) } });
}

const outputOf = ({ entries }: HookRun): string =>
  entries.flatMap(({ kind, text }) => (kind === 'context' ? [] : text)).join('\n');

/** Why the user's hook has kept a prompt from the model, if it has. */
export function refusalIn(run: HookRun | undefined): string | undefined {
  const isRefusal = run?.eventName === 'userPromptSubmit' && ['blocked', 'stopped'].includes(run.status);
  return isRefusal
    ? `Your UserPromptSubmit hook refused the prompt: ${outputOf(run) || 'it gave no reason'}`
    : undefined;
}

export function noteWarning(context: Context, method: string, params: Notification): void {
  const { summary, details, message, name, error, run } = params;
  if (method === 'configWarning' || method === 'deprecationNotice')
    warnOfLaunch(context, [summary, details].filter(Boolean).join(' '));
  if (method === 'mcpServer/startupStatus/updated' && error)
    warnOfLaunch(
      context,
      `The MCP server ${name} did not start: ${error.message.replace(/^.*? failed to start: /, '')}`,
    );
  if (method === 'warning') (context.isTurnOpen ? warnInTranscript : warnOfLaunch)(context, message);
  if (method === 'hook/completed' && run && outputOf(run) && !refusalIn(run)) {
    const event = capitalised(run.eventName);
    warnInTranscript(context, `Your ${event} hook (${run.status}): ${outputOf(run)}`);
  }
}

export async function warnOfSkippedHooks(connection: Connection, context: Context): Promise<void> {
  const listed = hooksSchema.safeParse(await connection.call('hooks/list', { cwds: [context.cwd] }).catch(() => {}));
  for (const { hooks, errors } of listed.data?.data ?? []) {
    for (const { path, message } of errors) warnOfLaunch(context, `Codex skips the hooks in ${path}: ${message}`);
    const skipped = hooks.filter(({ enabled, trustStatus }) => enabled && /^(untrusted|modified)$/.test(trustStatus));
    if (skipped.length === 0) continue;
    const files = [...new Set(skipped.map(({ sourcePath }) => sourcePath))].join(', ');
    const advice = 'until you trust them with /hooks in its terminal';
    warnOfLaunch(
      context,
      `Codex skips new or changed hooks ${advice}: ${counted(skipped.length, 'hook')} in ${files}.`,
    );
  }
}
