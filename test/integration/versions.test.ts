// @module-tag full
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { checkout } from '../rig/rig.ts';

/** Puts the real program behind a script that tells another version. */
function pretend(rig, name, version, real = join(checkout, 'test/clis/node_modules/.bin', name)) {
  rmSync(join(rig.home, 'bin', name), { force: true });
  rig.write(`bin/${name}`, `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\nexec ${real} "$@"\n`);
}

test('a CLI that is too old is named by doctor and at launch, and starts once it is updated', async ({ rig, core }) => {
  const old = { claude: '2.1.9', codex: '0.99.0', opencode: '1.2.27', pi: '0.73.1' };
  for (const [name, version] of Object.entries(old)) pretend(rig, name, version);
  const { providers } = await core.call('host.doctor');
  for (const [id, version] of Object.entries(old)) {
    const text = expect.stringMatching(`${version} is too old. Muster needs [\\d.]+ or later for `);
    expect(providers.find((provider) => provider.id === id)).toMatchObject({ state: 'broken', advice: { text } });
    await expect(core.start(id, id)).rejects.toMatchObject({ code: 'not-installed', message: text });
  }
  pretend(rig, 'pi', '1.10.0');
  expect(await core.start('a', 'pi')).toMatchObject({ status: 'idle' });
});

test('a git that is too old is named by doctor and in the tab, and makes no worktree', async ({ rig, core }) => {
  pretend(rig, 'git', 'git version 2.34.1', '/usr/bin/git');
  const text = expect.stringContaining('git 2.34.1 is too old. Muster needs 2.38 or later');
  await expect(core.start('a', 'pi', { worktree: {} })).rejects.toMatchObject({ message: text });
  expect((await core.start('b', 'pi')).unavailable).toEqual([text]);
  expect((await core.call('host.doctor')).problems).toEqual([text]);
});
