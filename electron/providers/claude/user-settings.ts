// Claude's settings files. Muster reads them and never writes them.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { gitDirOf } from '../../git/worktree';
import { parseJson } from '../../platform/lines';
import { takeFlags } from '../kit/cli';

export const MANAGED_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export const settingsSchema = z.looseObject({
  env: z.record(z.string(), z.coerce.string()).catch({}),
  apiKeyHelper: z.string().optional().catch(undefined),
});

export interface SettingsFile {
  scope: 'user' | 'project' | 'local' | 'managed';
  path: string;
  settings: z.output<typeof settingsSchema>;
}

/** Undefined for a file that is missing or is not JSON. */
export function readJson(path: string): unknown {
  try {
    return parseJson(new TextDecoder().decode(readFileSync(path)));
  } catch {
    return undefined;
  }
}

/** Claude also takes local settings from the top of the repository, which for a worktree is the main checkout. */
export function mainCheckoutOf(folder: string): string | undefined {
  if (!existsSync(join(folder, '.git')))
    return dirname(folder) === folder ? undefined : mainCheckoutOf(dirname(folder));
  const gitDir = gitDirOf(folder);
  return basename(dirname(gitDir)) === 'worktrees' ? resolve(gitDir, '../../..') : folder;
}

/** The files that Claude loads in `cwd` with these extra arguments. A later one overrides an earlier one. */
export function readUserSettings(
  configDir: string,
  cwd: string,
  args: string[] = [],
  top = mainCheckoutOf(cwd),
): SettingsFile[] {
  const chosen = takeFlags(args, ['--setting-sources']).taken.at(-1)?.[1] ?? 'user,project,local';
  const localFolders = new Set([cwd, top ?? cwd]);
  const files: Omit<SettingsFile, 'settings'>[] = [
    { scope: 'user', path: join(configDir, 'settings.json') },
    { scope: 'project', path: join(cwd, '.claude', 'settings.json') },
    ...[...localFolders].map((folder) => ({
      scope: 'local' as const,
      path: join(folder, '.claude', 'settings.local.json'),
    })),
    { scope: 'managed', path: join(MANAGED_FOLDER, 'managed-settings.json') },
  ];
  return files.flatMap((file) => {
    const isLoaded = file.scope === 'managed' || chosen.includes(file.scope);
    const settings = isLoaded ? settingsSchema.safeParse(readJson(file.path)).data : undefined;
    return settings ? { ...file, settings } : [];
  });
}
