// Tests the installers. With --try it opens a shell as an ordinary user, with the .deb installed, instead.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { prepareReleases } from '../test/install/releases.ts';
import { asRoot, fail, root, run } from './setup/run.mjs';
import { OFFLINE, runVitest } from './vitest.mjs';

if (!asRoot) fail('The install tests run apt in a mount namespace, which takes root. They leave the system as it is.');

const work = mkdtempSync('/var/tmp/muster-install-');
chmodSync(work, 0o755);
process.on('exit', () => rmSync(work, { recursive: true, force: true }));

const args = process.argv.slice(2);
const env = { ...process.env, MUSTER_INSTALL_WORK: work };
const wrapper = [...OFFLINE, 'unshare', '--mount', 'sh', join(root, 'test/install/scratch-system.sh')];

if (args.includes('--try')) {
  run('npm', ['run', '--silent', 'package', 'deb']);
  const shell = [...wrapper, process.execPath, join(root, 'test/install/try.ts')];
  process.exit(spawnSync(shell[0], shell.slice(1), { env, stdio: 'inherit' }).status ?? 1);
}

await prepareReleases(work).catch(({ message }) => fail(`${message}\n0 passed, 1 failed`));
process.exitCode = runVitest({ wrapper, args: ['--project=install', ...args], reportName: 'install.json', env });
