import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Trash } from '../../electron/platform/trash.ts';
import { contents } from '../rig/contents.ts';
import { checkout, writeFiles } from '../rig/rig.ts';
import { scratchFolder } from './scratch.ts';

const MANY = Object.fromEntries(Array.from({ length: 80 }, (_, at) => [`package-${at % 4}/${at}.js`, '']));
const SIZES = [
  ['small', { 'package-0/0.js': '' }],
  ['large', MANY],
];

function setUp(files = MANY, home = scratchFolder()) {
  const folder = join(home, "worktrees/shop/-it's é");
  writeFiles(folder, files);
  return { home, folder, trash: new Trash(home) };
}

test('a large folder leaves its path at once, and its files are deleted afterwards', async () => {
  const { home, folder, trash } = setUp();
  trash.discard(folder);
  expect([existsSync(folder), trash.contents().map((path) => readdirSync(path).length)]).toEqual([false, [4]]);
  writeFiles(folder, { 'new.txt': 'new' });
  await trash.empty();
  expect([readdirSync(join(home, 'trash')), readdirSync(folder)]).toEqual([[], ['new.txt']]);
});

test('what one host discarded the next deletes, and nothing else that is in the trash', async () => {
  const { home, folder, trash } = setUp();
  trash.close();
  trash.discard(folder);
  await trash.empty();
  expect(trash.contents()).toHaveLength(1);
  writeFiles(home, { 'trash/mine.txt': '', 'files/kept.txt': '' });
  symlinkSync(join(home, 'files'), join(home, 'trash/files.link'));
  await new Trash(home).empty();
  expect([readdirSync(join(home, 'trash')), readdirSync(join(home, 'files'))]).toEqual([
    ['files.link', 'mine.txt'],
    ['kept.txt'],
  ]);
});

test.for(SIZES)('no link leads the deletion of a %s folder out of it', async ([, files]) => {
  const { folder, trash } = setUp(files);
  const outside = scratchFolder();
  writeFiles(outside, { 'sub/mine.txt': 'mine' });
  chmodSync(join(outside, 'sub'), 0o500);
  const before = contents(outside);
  for (const name of ['link', 'other']) symlinkSync(outside, join(folder, name));
  await trash.discardAll(
    ['link/sub', 'other', 'missing', 'package-0/0.js/below', ''].map((path) => join(folder, path)),
  );
  await trash.empty();
  expect([existsSync(folder), trash.contents(), contents(outside)]).toEqual([false, [], before]);
  expect(statSync(join(outside, 'sub')).mode & 0o777).toBe(0o500);
  chmodSync(join(outside, 'sub'), 0o700);
});

test('a path that is not in the data folder is refused', () => {
  const { home, trash } = setUp();
  for (const path of [scratchFolder(), home, join(home, 'worktrees/../..')])
    expect(() => trash.discard(path)).toThrow('is not in the data folder');
});

const hasOtherDisk = existsSync('/dev/shm') && statSync('/dev/shm').dev !== statSync('/var/tmp').dev;

test.runIf(hasOtherDisk)('a folder on another file system is deleted there, also by the next host', async () => {
  const [home, disk] = ['/var/tmp', '/dev/shm'].map((parent) => mkdtempSync(join(parent, 'muster-')));
  for (const path of [home, disk]) onTestFinished(() => rmSync(path, { recursive: true }));
  symlinkSync(disk, join(home, 'worktrees'));
  const { folder, trash } = setUp(MANY, home);
  trash.close();
  trash.discard(folder);
  expect([readdirSync(join(disk, 'shop')), readdirSync(disk).length]).toEqual([[], 2]);
  await new Trash(home).empty();
  expect([readdirSync(disk), readdirSync(join(home, 'trash'))]).toEqual([['shop'], []]);
});

const isRoot = process.getuid?.() === 0;

/** Discards the folder in a process that permissions apply to, and returns what could not be deleted. */
function discardWithoutPrivileges(home, folder) {
  const script = `
    const resolve = (name, context, next) => next(/^\\.(?!.*\\.ts$)/.test(name) ? name + '.ts' : name, context);
    (await import('node:module')).registerHooks({ resolve });
    const [module, home, folder] = process.argv.slice(1);
    const trash = new (await import(module)).Trash(home);
    trash.discard(folder);
    await trash.empty();
    console.log(JSON.stringify(trash.undeletable()));`;
  const module = join(checkout, 'electron/platform/trash.ts');
  const [file, ...args] = [
    ...(isRoot ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : []),
    ...[process.execPath, '--input-type=module', '-e', script, module, home, folder],
  ];
  return JSON.parse(execFileSync(file, args, { encoding: 'utf8' }));
}

test.for(SIZES)("a %s folder that is read-only, as Go's module cache is, is deleted", ([, files]) => {
  const { home, folder } = setUp({ ...files, 'closed/inner/a.go': '' });
  for (const [path, mode] of Object.entries({ 'closed/inner': 0, closed: 0, 'package-0': 0o555, '': 0o555 }))
    chmodSync(join(folder, path), mode);
  expect(discardWithoutPrivileges(home, folder)).toEqual([]);
  expect([existsSync(folder), readdirSync(join(home, 'trash'))]).toEqual([false, []]);
});

test.runIf(isRoot)("another user's files are reported, and the rest is deleted", () => {
  const { home, folder } = setUp({ ...MANY, 'database/rows': '' });
  chownSync(join(folder, 'database'), 65_534, 65_534);
  const left = discardWithoutPrivileges(home, folder);
  expect([existsSync(folder), left.map((path) => readdirSync(path))]).toEqual([false, [['database']]]);
});
