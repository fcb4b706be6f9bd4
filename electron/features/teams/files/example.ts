import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import builder from '../../../../resources/example/agents/builder.md?raw';
import lead from '../../../../resources/example/agents/lead.md?raw';
import reviewer from '../../../../resources/example/agents/reviewer.md?raw';
import team from '../../../../resources/example/teams/feature.yml?raw';
import { MusterError } from '../../../../shared/contract/errors';

const FILES = {
  'agents/lead.md': lead,
  'agents/builder.md': builder,
  'agents/reviewer.md': reviewer,
  'teams/feature.yml': team,
};

/** Writes the example team into a workspace, and returns the paths. No file is overwritten. */
export async function writeExample(workspace: string): Promise<string[]> {
  const files = Object.entries(FILES).map(([name, text]) => ({ path: join(workspace, '.muster', name), text }));
  const present = files.find(({ path }) => existsSync(path));
  if (present) throw new MusterError('nothing-to-do', `${present.path} is there already.`);
  for (const { path, text } of files) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: 'wx' });
  }
  return files.map(({ path }) => path);
}
