import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Spaces } from '../../electron/features/mesh/server/spaces.ts';
import { scratchFolder } from './scratch.ts';

test('invitations and a revocation that overlap all take effect', async () => {
  const folder = scratchFolder();
  const stoppedServer = { configPath: join(folder, 'mesh', 'server.conf'), reload: () => false };
  const spaces = new Spaces(stoppedServer);
  const invite = (name) => spaces.invite({ name, file: join(folder, name) });
  await spaces.init({ space: 'muster' }, 'founder');
  await invite('old');

  await Promise.all([spaces.revoke({ name: 'old' }), invite('first'), invite('second')]);
  expect(spaces.info().spaces).toMatchObject([{ members: ['founder', 'first', 'second'] }]);
});
