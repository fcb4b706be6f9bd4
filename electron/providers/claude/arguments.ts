import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { checkArguments, refuseArgument, takeFlags } from '../kit/cli';
import { type DriverContext, type LaunchSpec, TOOL_SERVER } from '../provider';
import { type Command, withKeyOnDescriptor } from './accounts';
import { launchEnvironment } from './environment';

const PERMISSION_MODES: Record<Mode, string> = {
  ask: 'default',
  edits: 'acceptEdits',
  auto: 'auto',
  plan: 'plan',
  full: 'bypassPermissions',
};

/** Full access is a mode of Muster's, so that it is always marked. */
export const NARROW_PERMISSION_MODES = ['default', 'acceptEdits', 'plan', 'dontAsk', 'auto'];

export function checkExtraArguments(args: string[]): void {
  checkArguments(args, {
    session: `--session-id --resume -r --continue -c --fork-session --resume-session-at --from-pr --teleport --print -p
      --input-format --output-format --replay-user-messages
      --no-session-persistence --bg --background --cloud --desktop --worktree -w --tmux`,
    permissions: `--permission-mode --dangerously-skip-permissions --allow-dangerously-skip-permissions --allowedTools
      --allowed-tools --permission-prompt-tool --permission-prompts --add-dir`,
  });
}

export function permissionModeOf({ mode, options }: Pick<Settings, 'mode' | 'options'>): string {
  return options.permissionMode ?? PERMISSION_MODES[mode];
}

/** The settings that stand for one of Claude's permission modes, if it is one that Muster knows. */
export function settingsForPermissionMode(permissionMode: string): Pick<Settings, 'mode' | 'options'> | undefined {
  if (permissionMode === 'dontAsk') return { mode: 'ask', options: { permissionMode } };
  const mode = Object.entries(PERMISSION_MODES).find(([, name]) => name === permissionMode)?.[0];
  return mode ? { mode: mode as Mode, options: {} } : undefined;
}

const ownSettingsSchema = z.looseObject({ hooks: z.record(z.string(), z.array(z.unknown())).default({}) });
export type OwnSettings = z.output<typeof ownSettingsSchema>;

/** Only the last `--settings` counts, so the user's own is read here and merged with Muster's. */
export function ownSettings(args: string[], cwd: string): OwnSettings {
  const given = takeFlags(args, ['--settings']).taken.at(-1)?.[1] ?? '{}';
  const isInline = given.trimStart().startsWith('{');
  let settings: OwnSettings;
  try {
    settings = ownSettingsSchema.parse(
      JSON.parse(isInline ? given : new TextDecoder().decode(readFileSync(resolve(cwd, given)))),
    );
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'its hooks are not lists by event' : (error as Error).message;
    throw new MusterError('invalid', `The --settings ${isInline ? 'text' : `file ${given}`} cannot be used: ${cause}.`);
  }
  if ('permissions' in settings) refuseArgument('--settings with "permissions"', 'permissions');
  return settings;
}

/** Claude takes one addition to its system prompt, so the user's own joins the standing instructions. */
function instructionArguments({ settings, cwd, runtime }: DriverContext, args: string[]): string[] {
  if (!settings.instructions) return args;
  const { taken, rest } = takeFlags(args, ['--append-system-prompt', '--append-system-prompt-file']);
  const own = taken.map(([flag, value]) => (flag.endsWith('file') ? readFileSync(resolve(cwd, value), 'utf8') : value));
  const path = runtime.writeFile('instructions.md', [settings.instructions, ...own].join('\n\n'));
  return ['--append-system-prompt-file', path, ...rest];
}

/** Muster's tools need no approval from Claude, because each call passes Muster's own policy. */
function toolArguments({ runtime }: DriverContext, { tools }: LaunchSpec): string[] {
  if (!tools) return [];
  const mcpServers = { [TOOL_SERVER]: { type: 'http', ...tools, alwaysLoad: true } };
  const path = runtime.writeFile('mcp.json', JSON.stringify({ mcpServers }));
  return ['--mcp-config', path, '--allowedTools', `mcp__${TOOL_SERVER}`];
}

/** Writes the files that the arguments name. `own` is what goes into `--settings`. */
export function launchCommand(context: DriverContext, spec: LaunchSpec, session: string[], own: OwnSettings): Command {
  const { settings, runtime } = context;
  const { model, effort, addDirs, args } = settings;
  const inbox = spec.isInboxOpen ? {} : { crossSessionInbound: 'refuse' };
  const isTui = context.view === 'terminal';
  const { env, overrides } = launchEnvironment(context, spec, own, { isTui });
  const settingsPath = runtime.writeFile('settings.json', JSON.stringify({ ...own, ...overrides, ...inbox }));
  const all = [
    // These take every word that follows them, so a flag of ours comes after them.
    ...toolArguments(context, spec),
    ...addDirs.flatMap((folder) => ['--add-dir', folder]),
    ...session,
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--effort', effort] : []),
    ...['--permission-mode', permissionModeOf(settings), '--settings', settingsPath],
    ...instructionArguments(context, takeFlags(args, ['--settings']).rest),
  ];
  const command = { file: spec.probe.path, args: all, env };
  return isTui && spec.account?.kind === 'key' ? withKeyOnDescriptor(command) : command;
}
