import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../rig/github.ts';

test("Muster's own gh in a worktree does not block its removal", async ({ rig, core, worker, github }) => {
  github.setUpOrigin();
  const cwd = await worker('a', { 'a.txt': 'a\n' });
  await core.call('pull.publish', { agent: 'a' });
  const gh = join(rig.home, 'bin/gh');
  rmSync(gh);
  const waitForRelease = 'while [ -d "$HOME" ] && [ ! -e "$HOME/released" ]; do sleep 0.05; done';
  writeFileSync(gh, `#!/bin/sh\ntouch "$HOME/asked"\n${waitForRelease}\nexit 1\n`, { mode: 0o755 });
  const refreshing = core.call('pull.refresh', { agent: 'a' }).catch((error) => error.message);
  await expect.poll(() => existsSync(join(rig.home, 'asked'))).toBe(true);

  await core.call('agent.remove', { agent: 'a' }).finally(() => rig.write('released', ''));
  expect(existsSync(cwd)).toBe(false);
  expect(await refreshing).toContain('gh pr view failed');
});
