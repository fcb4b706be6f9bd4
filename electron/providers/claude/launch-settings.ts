// All of the user's settings that a launch depends on, read once.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { isInside } from '../../platform/real-paths';
import { refuseArgument, takeFlags } from '../kit/cli';
import { isTable, type Table } from '../kit/tables';
import type { DriverContext, LaunchSpec } from '../provider';
import { confineOwn, localServerArguments } from './own-settings';
import { branchDenials, standInFor, withUsersFiles } from './project';
import { configDirOf } from './session';
import { readUserSettings, type SettingsFile } from './user-settings';

const ownSettingsSchema = z.looseObject({ hooks: z.record(z.string(), z.array(z.unknown())).default({}) });
export type OwnSettings = z.output<typeof ownSettingsSchema>;

export interface LaunchSettings {
  files: SettingsFile[];
  /** The agent's own `--settings`. */
  own: OwnSettings;
  /** The arguments that say where the project's settings are. */
  args: string[];
}

/** Only the last `--settings` counts, so the user's own is read here and merged with Muster's. */
function readOwnSettings(args: string[], cwd: string): OwnSettings {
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

/** Merges as Claude merges its settings files, which joins their lists. */
export function addSettings(under: object, over: object): Table {
  const known: Table = { ...under };
  const entries = Object.entries(over).map(([key, value]) => {
    const before = known[key];
    if (Array.isArray(before)) return [key, before.concat(value)];
    return [key, isTable(before) && isTable(value) ? addSettings(before, value) : value];
  });
  return { ...known, ...Object.fromEntries(entries) };
}

export async function readLaunchSettings(
  context: DriverContext,
  { env, sandbox }: LaunchSpec,
): Promise<LaunchSettings> {
  const { cwd, settings } = context;
  const project = sandbox?.project;
  const usersArguments = withUsersFiles(settings.args, project);
  const own = readOwnSettings(usersArguments, cwd);
  if (!project) return { own, files: readUserSettings(configDirOf(env), cwd, settings.args), args: [] };
  const { top, folder, args } = await standInFor(sandbox, project, env, settings.addDirs);
  await confineOwn(sandbox, project, env, usersArguments);
  const files = readUserSettings(configDirOf(env), folder, settings.args, top);
  // Claude looks for no local settings above the copy's folder.
  const given = files.filter(({ scope, path }) => scope === 'local' && !isInside(folder, path));
  const sources = takeFlags(settings.args, ['--setting-sources']).taken.at(-1)?.[1] ?? 'project,local';
  const hasLocalServers = sources.includes('local') && !settings.args.includes('--strict-mcp-config');
  const localServers = hasLocalServers ? localServerArguments(sandbox, project, env) : [];
  // As arguments, a faulty one cannot spoil the settings that protect the login.
  const denials = (sources.includes('project') ? branchDenials(project) : []).map(
    (rule) => `--disallowedTools=${rule}`,
  );
  // The TUI could not save which servers the user wants, so it starts all that they have not turned off, as a chat does.
  const servers = files.some((file) => file.settings.enableAllProjectMcpServers === false)
    ? {}
    : { enableAllProjectMcpServers: true };
  const layers = [servers, ...given.map((file) => file.settings), own];
  return {
    own: ownSettingsSchema.parse(layers.reduce(addSettings, {})),
    files,
    args: [...localServers, ...denials, ...args],
  };
}
