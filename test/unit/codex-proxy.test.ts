import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readProxySetup } from '../../electron/providers/codex/user-config.ts';
import { scratchFolder } from './scratch.ts';

it.each([
  [{}, '127.0.0.1,localhost,::1'],
  [{ NO_PROXY: '*' }, '*'],
  [{ no_proxy: 'wiki', NO_PROXY: 'intranet' }, 'wiki,intranet,127.0.0.1,localhost,::1'],
])("with a proxy in Codex's .env, loopback and the user's exemptions %j bypass it", async (given, exempt) => {
  const home = scratchFolder();
  writeFileSync(join(home, '.env'), 'HTTP_PROXY=http://proxy.invalid\n');
  expect((await readProxySetup({ CODEX_HOME: home, ...given })).env).toMatchObject({
    no_proxy: exempt,
    NO_PROXY: exempt,
  });
});
