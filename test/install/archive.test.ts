import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { startDesktop } from '../rig/desktop.ts';
import { expectNotices, expectToOutliveUpgrade, expectWindow } from './checks.ts';
import { packageIn } from './releases.ts';
import { work } from './system.ts';

test('the archive runs from any folder through a link, and the next is unpacked over it', async ({ rig }) => {
  const folder = join(rig.home, "Zoë's apps $1", 'muster');
  const unpack = (release, ending) =>
    execFileSync('tar', ['-xf', packageIn(join(work, release), ending), '--strip-components=1'], { cwd: folder });
  mkdirSync(folder, { recursive: true });
  unpack('this', 'tar.gz');
  expectNotices(join(folder, 'THIRD-PARTY-NOTICES.txt'));
  expect(statSync(join(folder, 'LICENSES.chromium.html')).size).toBeGreaterThan(0);
  rmSync(rig.command);
  symlinkSync(join(folder, 'bin/muster'), rig.command);

  const desktop = await startDesktop(rig);
  await rig.muster(rig.shop);
  await expectWindow(desktop);
  await expectToOutliveUpgrade(rig, () => unpack('next', 'tar'));
});
