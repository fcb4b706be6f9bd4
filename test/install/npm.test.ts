// These share two installations, in this order, because each takes many seconds to make.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { findElectron } from '../../scripts/setup/electron.mjs';
import { manifest } from '../../scripts/setup/run.mjs';
import { test } from '../rig/core.ts';
import { startDesktop } from '../rig/desktop.ts';
import { checkout } from '../rig/rig.ts';
import {
  expectDataToOutliveUninstall,
  expectNotices,
  expectToOutliveUpgrade,
  expectTurn,
  expectWindow,
} from './checks.ts';
import { npmGlobal, packageIn } from './releases.ts';
import { work } from './system.ts';

/** Makes the installed command the rig's, on the machine's own Node. */
function useInstallation(rig, prefix) {
  rmSync(rig.command);
  rig.command = join(prefix, 'bin/muster');
  rig.env.PATH = `${join(prefix, 'bin')}:${dirname(process.env.npm_node_execpath)}:${rig.env.PATH}`;
  return prefix;
}

test.for(['tarball', 'git'])('an install from the %s runs an agent, and holds the notices', async (source, { rig }) => {
  const prefix = useInstallation(rig, join(work, `from-${source}`));
  await expectTurn(rig, 'claude');
  // The sandbox needs koffi's binary, which npm picks for the machine.
  expect(await rig.muster('sandbox', 'status')).toMatchObject({ isAvailable: true });
  expectNotices(join(prefix, 'lib/node_modules/muster/out/THIRD-PARTY-NOTICES.txt'));
});

test('without Electron it says what to do, and with one in the cache it opens the window', async ({ rig }) => {
  useInstallation(rig, join(work, 'from-tarball'));
  const desktop = await startDesktop(rig);
  const refusal = await rig.run([], { env: { npm_config_offline: 'true', MAMBA_OFFLINE: 'true' } });
  expect(refusal.code).toBe(1);
  expect(refusal.stderr).toMatch(/Electron could not be downloaded\..*ELECTRON_MIRROR.*every other command works/);

  // The checkout's Electron, put where a download would have left it.
  const { dist, version } = findElectron();
  const cache = join(rig.home, '.cache/muster-build');
  const [from, to] = dist.startsWith(join(checkout, 'node_modules'))
    ? [dirname(dist), join(cache, `official-${manifest.devDependencies.electron.slice(1)}`, 'node_modules/electron')]
    : [dist, join(cache, `electron-${version}`)];
  mkdirSync(dirname(to), { recursive: true });
  symlinkSync(from, to);
  await rig.muster(rig.shop);
  await expectWindow(desktop);
  await expectTurn(rig, 'codex');
});

test('an upgrade keeps data and running agents', async ({ rig }) => {
  const prefix = useInstallation(rig, join(work, 'from-tarball'));
  const next = packageIn(join(work, 'next'), 'tgz');
  await expectToOutliveUpgrade(rig, () => npmGlobal(prefix, 'install', '--offline', next));
});

test('uninstalling keeps the data', async ({ rig }) => {
  const prefix = useInstallation(rig, join(work, 'from-git'));
  await expectDataToOutliveUninstall(rig, () => npmGlobal(prefix, 'uninstall', 'muster'));
});
