import { expect, test } from 'vitest';
import { Git } from '../../electron/git/run.ts';
import { scratchFolder } from './scratch.ts';

test('a git that is not on the PATH is reported as not installed', async () => {
  const folder = scratchFolder();
  const git = new Git(folder, { PATH: folder }, { scratch: folder, closed: new AbortController().signal });
  await expect(git.run(['status'])).rejects.toMatchObject({ code: 'not-installed' });
});
