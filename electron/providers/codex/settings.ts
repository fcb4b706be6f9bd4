import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Mode } from '../../../shared/contract/agents/constants';
import type { Settings } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { tokenSchema } from '../../../shared/contract/fields';
import { parse } from '../../../shared/contract/parse';
import { excerpt } from '../../../shared/util/text';
import type { Environment } from '../../platform/spawn';
import { checkArguments, refuseArgument, takeFlags } from '../kit/cli';
import { lookUp } from '../kit/look-up';
import type { Table } from '../kit/tables';
import { type NarrowedProfile, sandboxOfProfile } from './deny-rules';
import type { Applied } from './protocol';
import { configArguments, withSettings } from './tables';

interface Permissions {
  sandbox: string;
  approvalPolicy: string;
  reviewer: string;
}

const PERMISSIONS: Record<Mode, Permissions> = {
  ask: { sandbox: 'read-only', approvalPolicy: 'on-request', reviewer: 'user' },
  plan: { sandbox: 'read-only', approvalPolicy: 'on-request', reviewer: 'user' },
  edits: { sandbox: 'workspace-write', approvalPolicy: 'on-request', reviewer: 'user' },
  auto: { sandbox: 'workspace-write', approvalPolicy: 'on-request', reviewer: 'auto_review' },
  full: { sandbox: 'danger-full-access', approvalPolicy: 'never', reviewer: 'user' },
  sandbox: { sandbox: 'danger-full-access', approvalPolicy: 'never', reviewer: 'user' },
};

export const PERMISSION_CHOICES = {
  sandbox: ['read-only', 'workspace-write'],
  approvalPolicy: ['untrusted', 'on-request', 'never'],
  reviewer: ['user', 'auto_review'],
};

const SANDBOXES: Record<string, string> = {
  readOnly: 'read-only',
  workspaceWrite: 'workspace-write',
  dangerFullAccess: 'danger-full-access',
};

/** With `--remote` the TUI uses only the `tui` table of its own configuration, so these flags go to the app-server. */
const CONFIG_FLAGS = ['--config', '-c', '--enable', '--disable'];
const PERMISSION_KEY = /^[\s"']*(sandbox|approval|(default_)?permissions|projects|profile)/;

export function checkExtraArguments(args: string[]): void {
  checkArguments(args, {
    session: '--remote --remote-auth-token-env --last --all --cd -C --cloud --worktree --no-daemon',
    permissions: `--sandbox -s --ask-for-approval -a --approve-for-me --full-auto --yolo --profile -p --add-dir
      --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust`,
  });
  const setting = takeFlags(args, ['--config', '-c']).taken.find(([, value]) => PERMISSION_KEY.test(value));
  if (setting) refuseArgument(`${setting[0]} ${setting[1].split('=')[0]}`, 'permissions');
}

export function splitExtraArguments(args: string[]): { forServer: string[]; forTui: string[] } {
  const { taken, rest } = takeFlags(args, CONFIG_FLAGS);
  const ownSettings = taken.filter(([, value]) => /^\s*tui\b/.test(value));
  return { forServer: taken.flat(), forTui: [...ownSettings.flat(), ...rest] };
}

export function permissionsOf({ mode, options }: Pick<Settings, 'mode' | 'options'>): Permissions {
  const { sandbox, approvalPolicy, reviewer } = { ...PERMISSIONS[mode], ...options };
  return { sandbox, approvalPolicy, reviewer };
}

/** The settings that would give a thread the permissions that it has now, if they differ from the present ones. */
export function changedPermissions(
  applied: Applied,
  present: Settings,
): Pick<Settings, 'mode' | 'options'> | undefined {
  const before = permissionsOf(present);
  const now = {
    sandbox:
      sandboxOfProfile(applied.activePermissionProfile?.id) ??
      lookUp(SANDBOXES, (applied.sandboxPolicy ?? applied.sandbox)?.type) ??
      before.sandbox,
    approvalPolicy: applied.approvalPolicy ?? before.approvalPolicy,
    reviewer: applied.approvalsReviewer
      ? applied.approvalsReviewer === 'user'
        ? 'user'
        : 'auto_review'
      : before.reviewer,
  };
  const isPlan = applied.collaborationMode ? applied.collaborationMode.mode === 'plan' : present.mode === 'plan';
  const isFull = now.sandbox === PERMISSIONS.full.sandbox;
  const keys = Object.keys(now) as (keyof Permissions)[];
  if (keys.every((key) => now[key] === before[key]) && (isFull || isPlan === (present.mode === 'plan')))
    return undefined;

  const writing = now.reviewer === 'user' ? 'edits' : 'auto';
  const mode: Mode = isFull ? 'full' : isPlan ? 'plan' : now.sandbox === 'read-only' ? 'ask' : writing;
  const others = Object.entries(present.options).filter(([key]) => !(key in now));
  const deviations = keys.filter(
    (key) => !isFull && now[key] !== PERMISSIONS[mode][key] && PERMISSION_CHOICES[key].includes(now[key]),
  );
  return { mode, options: Object.fromEntries([...others, ...deviations.map((key) => [key, now[key]])]) };
}

export const codexHome = (env: Environment): string => env.CODEX_HOME || join(env.HOME ?? homedir(), '.codex');

export function profilePath({ options }: Settings, env: Environment): string | undefined {
  if (options.profile === undefined) return undefined;
  const name = parse(tokenSchema, options.profile);
  if (name.includes('/')) throw new MusterError('invalid', `The profile ${name} is a path; give the profile's name.`);
  return join(codexHome(env), `${name}.config.toml`);
}

/** An app-server takes no `--profile`, so the profile's file is read here and given as the thread's `config`. */
export async function readProfile(path: string | undefined): Promise<Record<string, unknown>> {
  if (path === undefined) return {};
  const toml = await import('smol-toml');
  try {
    return toml.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    const cause =
      (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'there is no such file' : excerpt((error as Error).message);
    throw new MusterError('invalid', `The Codex profile ${path} cannot be used: ${cause}.`);
  }
}

/** The folder and those above it up to the top of its repository, in each of which Codex looks for settings. */
function projectFolders(cwd: string): string[] {
  const folders: string[] = [];
  for (let folder = cwd; !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (existsSync(join(folder, '.git'))) return folders;
  }
  return [cwd];
}

/**
 * Tells Codex for this launch that the project is trusted, which keeps it from writing that into the user's config. In a
 * sandbox it is told that the agent's folders are not.
 */
export const trustOf = (cwd: string, untrusted?: string[]): Table => ({
  projects: Object.fromEntries(
    (untrusted ?? projectFolders(cwd)).map((folder) => [folder, { trust_level: untrusted ? 'untrusted' : 'trusted' }]),
  ),
});

export const trustArguments = (cwd: string, untrusted?: string[]): string[] => configArguments(trustOf(cwd, untrusted));

/** All that a thread is started or resumed with. A resume would otherwise bring back the permissions that it last had. */
export function threadParams(settings: Settings, cwd: string, profile: Table, narrowed?: NarrowedProfile): object {
  const { model, effort, addDirs, options } = settings;
  const { sandbox, approvalPolicy, reviewer } = permissionsOf(settings);
  const config = {
    ...withSettings(profile, narrowed?.settings ?? {}),
    ...(effort && { model_reasoning_effort: effort }),
    ...(options.webSearch && { web_search: options.webSearch }),
  };
  const roots = addDirs.length > 0 ? [cwd, ...addDirs] : undefined;
  const access = narrowed ? { permissions: narrowed.id } : { sandbox };
  return { cwd, model, ...access, approvalPolicy, approvalsReviewer: reviewer, runtimeWorkspaceRoots: roots, config };
}

/** The same settings for a TUI that runs by itself. */
export function standaloneArguments(settings: Settings, cwd: string, narrowed?: NarrowedProfile): string[] {
  const { model, effort, addDirs, options, args } = settings;
  const { sandbox, approvalPolicy, reviewer } = permissionsOf(settings);
  const config = {
    approval_policy: approvalPolicy,
    approvals_reviewer: reviewer,
    model_reasoning_effort: effort,
    web_search: options.webSearch,
    ...narrowed?.settings,
  };
  return [
    ...['--no-daemon', '-C', cwd, ...(narrowed ? [] : ['--sandbox', sandbox]), ...trustArguments(cwd)],
    ...configArguments(config),
    ...(model ? ['--model', model] : []),
    ...(options.profile ? ['--profile', options.profile] : []),
    ...addDirs.flatMap((folder) => ['--add-dir', folder]),
    ...args,
  ];
}
