// @module-tag full
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/core.ts';
import { pretend } from '../rig/versions.ts';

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

test('a CLI that is too old for the sandbox is refused that mode alone, until it is updated', async ({ rig, core }) => {
  const sandboxed = { mode: 'sandbox', view: 'chat', worktree: {} };
  for (const [id, version] of Object.entries({ claude: '2.1.335', codex: '0.170.0' })) {
    pretend(rig, id, version);
    const message = `${version} is too old for the sandbox mode`;
    await expect(core.start(id, id, sandboxed)).rejects.toThrow(message);
    const { pid } = await core.start(id, id, { ...sandboxed, mode: 'edits' });
    await expect(core.call('agent.configure', { agent: id, mode: 'sandbox' })).rejects.toThrow(message);
    expect(await core.call('agent.get', { agent: id })).toMatchObject({ pid, mode: 'edits' });
    await core.call('agent.stop', { agent: id });
    await expect(core.call('agent.resume', { agent: id, mode: 'sandbox' })).rejects.toThrow(message);
    expect(await core.call('agent.get', { agent: id })).toMatchObject({ mode: 'edits' });
  }
  pretend(rig, 'codex', '0.171.0');
  expect(await core.start('a', 'codex', sandboxed)).toMatchObject({ status: 'idle', mode: 'sandbox' });
});

test("a CLI that a folder's own variables bring is refused the sandbox too", async ({ rig, core }) => {
  pretend(rig, 'codex', '0.170.0');
  rig.write('pinned/codex', rig.read('bin/codex'));
  rmSync(join(rig.home, 'bin/codex'));
  rig.write('.bash_profile', `${rig.read('.bash_profile')}\neval "$(direnv hook bash)"\n`);
  rig.commit(rig.shop, { '.envrc': `PATH_add ${rig.home}/pinned\n` });
  execFileSync('direnv', ['allow'], { cwd: rig.shop, env: rig.env });
  await core.call('host.doctor');
  await expect(core.start('a', 'codex', { mode: 'sandbox', worktree: {} })).rejects.toThrow('too old for the sandbox');
});

test('a git that is too old is named by doctor and in the tab, and makes no worktree', async ({ rig, core }) => {
  pretend(rig, 'git', 'git version 2.34.1', '/usr/bin/git');
  const text = expect.stringContaining('git 2.34.1 is too old. Muster needs 2.38 or later');
  await expect(core.start('a', 'pi', { worktree: {} })).rejects.toMatchObject({ message: text });
  expect((await core.start('b', 'pi')).unavailable).toEqual([text]);
  expect((await core.call('host.doctor')).problems).toEqual([text]);
});
