// These share one installation, in this order, because each apt run takes seconds.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { test } from '../rig/core.ts';
import { readProc, writeFiles } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';
import {
  expectDataToOutliveUninstall,
  expectNotices,
  expectToOutliveUpgrade,
  expectTurn,
  expectWindow,
} from './checks.ts';
import { packageIn } from './releases.ts';
import { addUser, apt, handToUser, startSharedDesktop, work } from './system.ts';

const ENTRIES = ['muster', 'zz-muster-folder'].map((name) => `/usr/share/applications/${name}.desktop`);
const install = (release = 'this') => apt('install', packageIn(join(work, release), 'deb'));

let uid;
beforeAll(async () => {
  uid = addUser();
  await install();
});

/** A page's process runs as the user, under a system call filter, and sees no other process or network. */
async function expectSandbox() {
  // By a thread that only a page has, since one that is forked from the zygote may keep that one's arguments.
  const pages = () =>
    execFileSync('ps', ['-L', '-u', String(uid), '-o', 'pid=,comm='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.endsWith(' Compositor'))
      .map((line) => Number.parseInt(line, 10));
  await expect.poll(() => pages().map((pid) => /^Seccomp:\s+(\d)/m.exec(readProc(pid, 'status'))?.[1])).toEqual(['2']);
  const [page] = pages();
  expect(readProc(page, 'status')).toContain(`Uid:\t${uid}\t${uid}\t`);
  for (const kind of ['pid', 'net'])
    expect(readlinkSync(`/proc/${page}/ns/${kind}`)).not.toBe(readlinkSync(`/proc/self/ns/${kind}`));
}

test('it brings valid desktop entries, icons and notices', () => {
  expect(execFileSync('desktop-file-validate', ENTRIES, { encoding: 'utf8' })).toBe('');
  for (const icon of ['512x512/apps/muster.png', 'scalable/apps/muster.svg'])
    expect(statSync(`/usr/share/icons/hicolor/${icon}`)).toMatchObject({ uid: 0, mode: 0o100644 });
  expectNotices('/usr/share/doc/muster/THIRD-PARTY-NOTICES.txt');
  expect(statSync('/usr/share/doc/muster/LICENSES.chromium.html').size).toBeGreaterThan(0);
});

test('it is offered for folders, and a file manager stays the default', ({ rig }) => {
  const manager = '[Desktop Entry]\nType=Application\nName=Files\nExec=true %U\nMimeType=inode/directory;\n';
  writeFiles('/usr/share/applications', { 'xfe.desktop': manager });
  execFileSync('update-desktop-database', ['/usr/share/applications']);
  const ask = (file, ...args) => execFileSync(file, [...args, 'inode/directory'], { env: rig.env, encoding: 'utf8' });

  const [byDefault, ...offered] = ask('gio', 'mime').split('\n');
  expect(offered).toContain('\tzz-muster-folder.desktop');
  for (const answer of [byDefault, ask('xdg-mime', 'query', 'default')])
    expect(answer).toMatch(/(?<!muster.*)\.desktop/);
});

test('"Open with Muster" opens a sandboxed window, where an ordinary user\'s agent works', async ({ rig }) => {
  const folder = rig.repository('my shop');
  const desktop = await startSharedDesktop(rig);
  spawn(handToUser(rig), ['gio', 'launch', ENTRIES[1], folder], { env: rig.env, stdio: 'ignore' });
  await expectWindow(desktop);
  await expectSandbox();
  // The page adds the folder once it has loaded.
  await expect.poll(async () => (await callerOf(rig)('host.snapshot')).workspaces).toMatchObject([{ path: folder }]);
  expect(await rig.muster('add', folder)).toMatchObject({ added: false });
  expect(statSync(await expectTurn(rig, 'claude')).uid).toBe(uid);
});

test('the sandbox works without user namespaces too', async ({ rig }) => {
  const desktop = await startSharedDesktop(rig);
  spawn(handToUser(rig), ['/opt/muster/muster', '--disable-namespace-sandbox'], { env: rig.env, stdio: 'ignore' });
  await expectWindow(desktop);
  await expectSandbox();
});

test('an upgrade under the open app keeps data and running agents', async ({ rig }) => {
  const desktop = await startSharedDesktop(rig);
  handToUser(rig);
  await rig.muster(rig.shop);
  await expectWindow(desktop);
  await expectToOutliveUpgrade(rig, () => install('next'));
});

test('a purge takes all of the app and keeps the data', async ({ rig }) => {
  handToUser(rig);
  await expectDataToOutliveUninstall(rig, async () => {
    await apt('purge', 'muster');
    expect(['/opt/muster', '/usr/share/doc/muster', ...ENTRIES].filter(existsSync)).toEqual([]);
  });
});
