// The rules of .dependency-cruiser.mjs, tried on a scratch tree. `npm run layers` applies them to the source.
import { spawnSync } from 'node:child_process';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { checkout, writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

const DOWN = 'imports-point-down';
const THROUGH_HOST = 'desktop-and-cli-go-through-the-host';

/** A folder, the folder, file or package that it imports, and the rules that this breaks. */
const IMPORTS = [
  ['shared/util', 'node:fs', 'node-only-in-electron'],
  ['renderer/features/roster', 'electron/host', 'only-shared-is-shared'],
  ['electron/agents', 'electron', 'electron-only-in-desktop'],
  ['electron/agents', 'electron/host', DOWN],
  ['electron/agents', 'electron/features/worktrees', DOWN],
  ['electron/agents', 'electron/features/mesh', DOWN],
  ['electron/features/worktrees', 'electron/host', DOWN],
  ['electron/features/worktrees', 'electron/features/teams', DOWN],
  ['electron/features/teams', 'electron/host', DOWN],
  ['electron/features/teams', 'electron/features/mesh', DOWN],
  ['electron/host', 'electron/providers/claude', 'only-the-registry-names-a-provider'],
  ['electron/store', 'electron/agents', DOWN],
  ['electron/desktop', 'electron/features/history', THROUGH_HOST],
  ['electron/cli', 'electron/store', THROUGH_HOST],
  ['electron/providers/claude', 'electron/desktop', DOWN],
  ['electron/unlisted', 'electron/platform', 'folder-is-not-listed'],
  ['electron/host', 'electron/unlisted', DOWN],
  ['electron/features/unlisted', 'electron/features/worktrees', 'folder-is-not-listed'],
  ['electron/features/races', 'electron/agents/roster.ts', 'features-see-only-handles'],
  ['electron/jobs', 'electron/agents/supervisor.ts', 'features-see-only-handles'],
  ['renderer/shell', 'renderer/features/roster', DOWN],
  ['renderer/features/terminal', 'renderer/features/roster', DOWN],
  ['electron/features/races', 'electron/agents/launcher.ts'],
  ['electron/agents', 'electron/store'],
  ['electron/features/mesh', 'electron/features/teams'],
  ['renderer/features/roster', 'shared/util'],
];

/** Each violation that dependency-cruiser finds in a tree of these files. */
function violationsIn(files) {
  const root = scratchFolder();
  writeFiles(root, files);
  const folders = new Set(Object.keys(files).map((path) => path.split('/')[0]));
  const args = ['--config', join(checkout, '.dependency-cruiser.mjs'), '--output-type', 'json', ...folders];
  const { stdout } = spawnSync(join(checkout, 'node_modules/.bin/depcruise'), args, { cwd: root, encoding: 'utf8' });
  return JSON.parse(stdout).summary.violations.map(({ from, rule }) => ({ from, rule: rule.name }));
}

test('imports point down, a folder must be listed, and a cycle of types is a cycle', () => {
  const files = {
    'electron/git/one.ts': "import type { Two } from './two';\nexport type One = Two[];\n",
    'electron/git/two.ts': "import type { One } from './one';\nexport type Two = { one: One };\n",
  };
  const probes = IMPORTS.map(([folder, imported], index) => {
    const [probe, isOwn] = [`${folder}/probe${index}.ts`, imported.includes('/')];
    const target = imported.endsWith('.ts') ? imported : `${imported}/target.ts`;
    if (isOwn) files[target] = 'export {};\n';
    files[probe] = `import '${isOwn ? `./${relative(dirname(probe), target)}` : imported}';\n`;
    return probe;
  });
  const violations = violationsIn(files);
  const brokenBy = (file) => violations.flatMap(({ from, rule }) => (from === file ? rule : []));

  expect(IMPORTS.map(([folder, imported], index) => [folder, imported, ...brokenBy(probes[index])])).toEqual(IMPORTS);
  expect(violations.filter(({ from }) => !probes.includes(from))).toEqual([
    { from: 'electron/git/one.ts', rule: 'no-cycle' },
  ]);
});
