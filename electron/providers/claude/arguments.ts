import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import { checkArguments, takeFlags } from '../kit/cli';
import { type DriverContext, type LaunchSpec, TOOL_SERVER } from '../provider';
import { type Command, withKeyOnDescriptor } from './accounts';
import { confinedSettings } from './confined';
import { launchEnvironment } from './environment';
import { addSettings, type LaunchSettings } from './launch-settings';
import { confinedArguments } from './own-settings';
import { withUsersFiles } from './project';
import { sandboxSettings } from './sandbox';

const PERMISSION_MODES: Record<Mode, string> = {
  ask: 'default',
  edits: 'acceptEdits',
  auto: 'auto',
  plan: 'plan',
  full: 'bypassPermissions',
  sandbox: 'bypassPermissions',
};

/** Full access can be chosen only as a Muster mode, so that it is always marked. */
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

/** Writes the files that the arguments name. */
export function launchCommand(
  context: DriverContext,
  spec: LaunchSpec,
  session: string[],
  given: LaunchSettings,
): Command {
  const { settings, runtime } = context;
  const { model, effort, addDirs, args } = settings;
  const inbox = spec.isInboxOpen ? {} : { crossSessionInbound: 'refuse' };
  const isTui = context.view === 'terminal';
  const { env, overrides } = launchEnvironment(context, spec, given, { isTui });
  const own = { ...given.own, ...overrides, ...inbox };
  const settingsPath = runtime.writeFile(
    'settings.json',
    spec.sandbox
      ? confinedSettings(spec.sandbox, addSettings(own, sandboxSettings(spec.sandbox, spec.env)))
      : JSON.stringify(own),
  );
  const usersArguments = withUsersFiles(takeFlags(args, ['--settings']).rest, spec.sandbox?.project);
  const all = [
    // These take every word that follows them, so one of Muster's flags comes after them.
    ...toolArguments(context, spec),
    ...addDirs.flatMap((folder) => ['--add-dir', folder]),
    ...given.args,
    ...session,
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--effort', effort] : []),
    ...['--permission-mode', permissionModeOf(settings), '--settings', settingsPath],
    ...instructionArguments(context, confinedArguments(usersArguments, spec.sandbox)),
  ];
  const command = { file: spec.probe.path, args: all, env };
  return isTui && spec.account?.kind === 'key' ? withKeyOnDescriptor(command) : command;
}
