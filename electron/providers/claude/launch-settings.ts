// All of the user's settings that a launch depends on, read once.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { refuseArgument, takeFlags } from '../kit/cli';
import type { DriverContext } from '../provider';
import { readUserSettings, type SettingsFile } from './user-settings';

const ownSettingsSchema = z.looseObject({ hooks: z.record(z.string(), z.array(z.unknown())).default({}) });
export type OwnSettings = z.output<typeof ownSettingsSchema>;

export interface LaunchSettings {
  files: SettingsFile[];
  /** The agent's own `--settings`. */
  own: OwnSettings;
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

export function readLaunchSettings({ cwd, settings: { args } }: DriverContext, configDir: string): LaunchSettings {
  return { own: readOwnSettings(args, cwd), files: readUserSettings(configDir, cwd, args) };
}
