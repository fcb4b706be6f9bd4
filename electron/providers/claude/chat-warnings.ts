// What Claude's TUI would warn of. With `-p` it skips the same things and mostly says nothing.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { excerpt, listed } from '../../../shared/util/text';
import type { Line } from './stream';
import { readJson, type SettingsFile } from './user-settings';

const MAX_CAUSE_CHARS = 500;

const text = z.string().catch('');
const rules = z.array(z.unknown()).catch([]);
const hookGroups = z.array(z.object({ hooks: z.array(z.object({ type: text, command: text })).catch([]) })).catch([]);
const entriesSchema = z.object({
  permissions: z.object({ allow: rules, ask: rules, deny: rules }).partial().catch({}),
  hooks: z.record(z.string(), hookGroups).catch({}),
});

/** The permission rules and hooks of some settings: what identifies each, and its name for the user. */
function entriesIn(settings: unknown): Map<string, string> {
  const { permissions = {}, hooks = {} } = entriesSchema.safeParse(settings).data ?? {};
  const entries = new Map<string, string>();
  for (const [kind, list = []] of Object.entries(permissions))
    for (const rule of list) entries.set(`${kind} ${rule}`, `the ${kind} rule "${excerpt(String(rule), 60)}"`);
  for (const [event, groups] of Object.entries(hooks))
    for (const { type, command } of groups.flatMap((group) => group.hooks))
      entries.set(`${event} ${type} ${command}`, `a ${event} hook`);
  return entries;
}

const settingsReplySchema = z.object({
  effective: z.unknown(),
  errors: z.array(z.object({ file: z.string(), path: text, message: text })).catch([]),
});

/** Claude names the files that it could not use. A single rule or hook that it drops is only missing from its reply. */
export function settingsWarnings(reply: unknown, cwd: string, files: SettingsFile[]): string[] {
  const { effective, errors = [] } = settingsReplySchema.safeParse(reply).data ?? {};
  const warnings = errors.map(
    ({ file, path, message }) => `Claude skipped ${file}: ${path && `${path}: `}${excerpt(message, MAX_CAUSE_CHARS)}.`,
  );
  const applied = entriesIn(effective);
  for (const { path, settings } of effective ? files : []) {
    const skipped = [...entriesIn(settings)].flatMap(([key, name]) => (applied.has(key) ? [] : name));
    if (skipped.length > 0 && !errors.some(({ file }) => file === path))
      warnings.push(`Claude skipped part of ${path}: ${listed(skipped)}.`);
  }
  const servers = join(cwd, '.mcp.json');
  if (existsSync(servers) && readJson(servers) === undefined)
    warnings.push(`Claude skipped ${servers}: it is not valid JSON.`);
  return warnings;
}

const serversReplySchema = z.object({ mcpServers: z.array(z.object({ name: text, status: text, error: text })) });

export const isServerDown = ({ status }: { status?: string }): boolean =>
  status === 'failed' || status === 'needs-auth';

export function serverWarnings(reply: unknown): string[] {
  const { mcpServers = [] } = serversReplySchema.safeParse(reply).data ?? {};
  return mcpServers
    .filter(isServerDown)
    .map(({ name, status, error }) =>
      status === 'failed'
        ? `The MCP server ${name} did not connect${error && `: ${excerpt(error, MAX_CAUSE_CHARS)}`}.`
        : `The MCP server ${name} needs you to sign in, with /mcp in the terminal view.`,
    );
}

export function stderrWarning(printed: string): string | undefined {
  const warning = /^\s*(?:(?:⚠\S*|warning:)\s+|(?=(?:ignoring|skipping) ))(.+)/i.exec(
    stripVTControlCharacters(printed),
  )?.[1];
  return warning && `Claude warns: ${excerpt(warning, MAX_CAUSE_CHARS)}`;
}

/** A hook objects by exiting with 2. Claude itself says so where that refuses a prompt or a call. */
export function hookWarning({
  hook_name: name,
  hook_event: event,
  outcome,
  exit_code,
  ...line
}: Line): string | undefined {
  const said = excerpt(stripVTControlCharacters(line.stderr || line.output || ''), MAX_CAUSE_CHARS);
  const cause = said ? `: ${said}` : '.';
  if (outcome === 'cancelled') return `Your ${name} hook ran out of time or was cancelled.`;
  if (outcome !== 'error') return undefined;
  if (exit_code !== 2) return `Your ${name} hook failed${cause}`;
  return event === 'UserPromptSubmit' || event === 'PreToolUse' ? undefined : `Your ${name} hook objected${cause}`;
}
