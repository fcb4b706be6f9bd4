import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

test.for([
  ['shared', 'node:fs', false],
  ['renderer/roster', '../../electron/host/api', false],
  ['electron/agents', 'electron', false],
  ['electron/agents', '../host/api', false],
  ['electron/agents', '../work/work', false],
  ['electron/work', '../host/api', false],
  ['electron/work', '../teams/teams', false],
  ['electron/teams', '../host/api', false],
  ['electron/teams', '../mesh/mesh', false],
  ['electron/host', '../providers/claude/claude', false],
  ['electron/store', '../agents/roster', false],
  ['electron/agents', '../mesh/mesh', false],
  ['electron/desktop', '../history/history', false],
  ['electron/cli', '../store/store', false],
  ['electron/providers/claude', '../../desktop/tray', false],
  ['electron/agents', '../store/store', true],
])('%s importing %s passes the linter: %s', ([folder, imported, passes]) => {
  const root = scratchFolder();
  writeFiles(root, {
    'biome.json': readFileSync(join(checkout, 'biome.json'), 'utf8'),
    [`${folder}/probe.ts`]: `import '${imported}';\n`,
  });
  const { status, stderr } = spawnSync(
    join(checkout, 'node_modules/.bin/biome'),
    ['lint', '--vcs-enabled=false', folder],
    {
      cwd: root,
      encoding: 'utf8',
    },
  );
  expect([status === 0, stderr.includes('noRestrictedImports')]).toEqual([passes, !passes]);
});
