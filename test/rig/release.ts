// The home that the released version left behind, in a rig. test/release/scenario.ts says what it holds.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { reservePort } from '../../electron/platform/ports.ts';
import { ACCOUNT_ENV, ARCHIVE, PACKED_AT, PLACEHOLDERS } from '../release/fixture.ts';
import { replacing, rewriteFolder, shiftingTimes } from '../release/rewrite.ts';
import { test as base } from './core.ts';

/** Call it before any host starts. The home is as if the release had quit `ageMs` ago, and replaces `rig.shop`. */
export async function unpackRelease(rig, { ageMs = 0 } = {}) {
  const unpacked = mkdtempSync(join(rig.root, 'release-'));
  // The files get today's date, or Claude Code would delete its sessions as too old.
  execFileSync('tar', ['-xzpf', ARCHIVE, '--touch', '--no-same-owner', '-C', unpacked]);
  const replace = replacing({
    [PLACEHOLDERS.rigName]: basename(rig.root),
    [PLACEHOLDERS.modelUrl]: rig.model.url,
    [PLACEHOLDERS.meshAddress]: `127.0.0.1:${await reservePort()}`,
  });
  const shift = shiftingTimes(PACKED_AT, Date.now() - ageMs);
  rewriteFolder(unpacked, (text) => shift(replace(text)));

  rig.shop = join(rig.home, 'shop');
  rmSync(rig.shop, { recursive: true, force: true });
  execFileSync('cp', ['-a', 'data', 'home', rig.root], { cwd: unpacked });
  rmSync(unpacked, { recursive: true });
  Object.assign(rig.env, ACCOUNT_ENV);
}

/** Its `rig` holds the released home. The first `rig.muster` starts today's host on that. */
export const test = base.extend({
  rig: async ({ rig }, use) => {
    await unpackRelease(rig);
    await use(rig);
  },
});
