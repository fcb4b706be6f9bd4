// What is read from the error messages of programs in a sandbox.
import { linkSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { accessTo } from '../../electron/sandbox/policy.ts';
import { MAX_REFUSALS, refusalsIn } from '../../electron/sandbox/refusals.ts';
import { writeFiles } from '../rig/rig.ts';
import { startService } from '../rig/sandbox.ts';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'refusals-')));
const cwd = join(home, 'tree');
writeFiles(home, { 'tree/a': '', '.ssh/id': '', '.netrc': '', 'notes/my file': '', 'run/x': '' });
symlinkSync(join(home, '.ssh/id'), join(cwd, 'link'));
const [database, allowed, ...sockets] = await Promise.all([
  startService(),
  startService(),
  ...['docker.sock', 'agent', 'pg'].map((name) => startService(join(home, 'run', name))),
]);
const closed = await startService();
closed.close();
afterAll(() => {
  for (const service of [database, allowed, ...sockets]) service.close();
  rmSync(home, { recursive: true });
});

const env = { HOME: home, SSH_AUTH_SOCK: `${home}/run/agent`, DOCKER_HOST: `unix://${home}/run/docker.sock` };
const hidden = ['.ssh', '.netrc', 'run'].map((name) => join(home, name));
const policy = {
  files: { hidden, readable: [], writable: [cwd], readOnly: [], socketFolders: [] },
  network: { hosts: [], quietHosts: [], ports: [allowed.port] },
};
const PLACES = { HOME: home, PORT: database.port, ALLOWED: allowed.port, CLOSED: closed.port };
const fill = (text) => text.replace(/@([A-Z]+)/g, (_, name) => PLACES[name]);
const found = (text) =>
  refusalsIn(fill(text), cwd, policy, env)
    .map(({ kind, target, isFolder }) => `${kind} ${target}${isFolder ? '/' : ''}`)
    .join(', ');

const CASES = [
  ['x\n/bin/bash: line 1: @HOME/new: Read-only file system', 'write @HOME/new'],
  ['x\nbash: @HOME/notes/my file: Read-only file system', 'write @HOME/notes/my file'],
  ['x\nsh: 1: cannot create ../new: Read-only file system', 'write @HOME/new'],
  ["x\ntouch: cannot touch '@HOME/O'\\''Neil (x)/new': Read-only file system", "write @HOME/O'Neil (x)/new"],
  ["x\nError: EROFS: read-only file system, open '@HOME/José'Neil/new'", "write @HOME/José'Neil/new"],
  ["x\nbash: @HOME/José'Neil/O'Hara: Read-only file system", "write @HOME/José'Neil/O'Hara"],
  [
    "x\ntouch: cannot touch '@HOME/Jos'$'\\303\\251''/caf'$'\\303\\251': Read-only file system",
    'write @HOME/José/café',
  ],
  ["x\nmkdir: cannot create directory '@HOME/Jos\\303\\251': Read-only file system", 'write @HOME/José/'],
  ['x\nzsh:1: read-only file system: @HOME/new', 'write @HOME/new'],
  ['cd ~/notes && echo > b\n/bin/bash: line 1: b: Read-only file system', 'write @HOME/notes/b'],
  ['x\nmkdir: cannot create directory ‘@HOME/.tool’: Read-only file system', 'write @HOME/.tool/'],
  ["x\nmv: cannot move '@HOME/notes' to 'a': Read-only file system", 'write @HOME/notes'],
  ['x\r\n\x1b[31merror\x1b[0m: could not lock config file @HOME/.g: Read-only file system\r\n', 'write @HOME/.g'],
  ["x\nError: EROFS: read-only file system, copyfile '@HOME/.netrc' -> '@HOME/b'", 'write @HOME/b'],
  ["x\nEROFS: read-only file system, open '@HOME/new.tmp.12.3fa'", 'write @HOME/new'],
  ["x\nOSError: [Errno 30] Read-only file system: '@HOME/new'", 'write @HOME/new'],
  ['x\ngo: mkdir @HOME/go/bin: read-only file system', 'write @HOME/go/bin/'],
  [
    'x\nerror: failed to create directory `@HOME/t`\n\nCaused by:\n  Read-only file system (os error 30)',
    'write @HOME/t/',
  ],
  ['x\ntouch: @HOME/new: Operation not permitted', 'write @HOME/new'],
  ['x\nsh: 1: cannot create @HOME/.netrc: Permission denied', 'write @HOME/.netrc'],
  ['x\ncat: @HOME/.ssh/id: No such file or directory', 'read @HOME/.ssh/id'],
  ['x\ncat: link: No such file or directory', 'read @HOME/.ssh/id'],
  ['x\ncat: @HOME/.ssh/id: Operation not permitted', 'read @HOME/.ssh/id'],
  ["x\nPermissionError: [Errno 13] Permission denied: '@HOME/.netrc'", 'read @HOME/.netrc'],
  ['Read ~/.ssh/id\nFile does not exist. Your working directory is @HOME/tree.', 'read @HOME/.ssh/id'],
  ["x\ncurl: (7) Failed to connect to localhost port @PORT after 0 ms: Couldn't connect to server", 'port @PORT'],
  ['x\nconnect ECONNREFUSED ::1:@PORT\nconnect ECONNREFUSED 127.0.0.1:@PORT', 'port @PORT'],
  ['x\npsql: error: connection to server at "localhost" (::1), port @PORT failed: Connection refused', 'port @PORT'],
  ['x\ndial tcp [::1]:@PORT: connect: connection refused', 'port @PORT'],
  ["x\nHTTPConnectionPool(host='localhost', port=@PORT): [Errno 111] Connection refused", 'port @PORT'],
  [
    'python get.py http://localhost:@PORT\n\n\n\n\nConnectionRefusedError: [Errno 111] Connection refused',
    'port @PORT',
  ],
  ['x\nCannot connect to the Docker daemon at unix:///x. Is it running?', 'docker @HOME/run/docker.sock'],
  ['x\nError: connect ENOENT @HOME/run/docker.sock', 'docker @HOME/run/docker.sock'],
  ['x\nCould not open a connection to your authentication agent.', 'ssh-agent @HOME/run/agent'],
  ['x\nconnection to server on socket "@HOME/run/pg" failed: No such file or directory', 'socket @HOME/run/pg'],
  ['curl --unix-socket ~/run/pg http://x/\ncurl: (7) Failed to connect to x port 80', 'socket @HOME/run/pg'],
  // The policy refuses none of these.
  ['x\n/bin/bash: line 1: a: Read-only file system', ''],
  ['x\ncat: @HOME/.ssh/none: No such file or directory', ''],
  ['x\ncat: @HOME/notes/none: No such file or directory', ''],
  ['x\nbash: @HOME/notes: Permission denied', ''],
  ['x\nconnect ECONNREFUSED 127.0.0.1:@ALLOWED\nconnect ECONNREFUSED 127.0.0.1:@CLOSED', ''],
  ['x\nconnect ECONNREFUSED 192.0.2.1:@PORT', ''],
  ['echo ~/.ssh/id\n@HOME/.ssh/id', ''],
  ['grep -r EROFS @HOME/notes', ''],
  ["grep -r EROFS .\n@HOME/notes/my file:12: if (error.code === 'EROFS') return;", ''],
];

test.for(CASES)('%j gives %j', ([text, expected]) => expect(found(text)).toBe(fill(expected)));

test("a write in the sandbox's own /tmp is never what it refused", () => {
  const rules = { ...policy, files: { ...policy.files, hidden: ['/tmp'] } };
  expect(refusalsIn('x\nWARNING: its home is under "/tmp"\nError: Read-only file system', cwd, rules, env)).toEqual([]);
});

test('a flood gives a bounded list, and the end of a long output is read', () => {
  const flood = Array.from({ length: 50_000 }, (_, index) => `touch: cannot touch '~/${index}': Read-only file system`);
  expect(refusalsIn(flood.join('\n'), cwd, policy, env)).toHaveLength(MAX_REFUSALS);
  const noise = `EROFS ${'\'"`/ ‘: cd localhost'.repeat(500_000)}`;
  expect(found(`x\n${noise}\ncat: ~/.netrc: Permission denied`)).toBe(`read ${home}/.netrc`);
});

test("where the sandbox can write, another program's socket is refused, and a dead one of its own is not", async () => {
  const service = await startService(join(cwd, 'live.sock'));
  onTestFinished(service.close);
  linkSync(join(cwd, 'live.sock'), join(cwd, 'own.sock'));
  const failure = (name) => found(`x\nError: connect ECONNREFUSED ${cwd}/${name}`);
  expect([failure('live.sock'), failure('own.sock')]).toEqual([`socket ${cwd}/live.sock`, '']);
});

test('whatever the text, only what the policy refuses is named, and each thing once', () => {
  const pieces = [...CASES.flatMap(([text]) => fill(text).split(/(?<=[: ])|(?=\n)/)), '\0', '..', '/', "'", '\n'];
  const texts = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...CASES.map(([text]) => fill(text)))));
  const property = fc.property(texts, (parts) => {
    const refusals = refusalsIn(parts.join(''), cwd, policy, env);
    expect(new Set(refusals.map(({ kind, target }) => kind + target)).size).toBe(refusals.length);
    for (const { kind, target } of refusals)
      if (kind === 'port') expect(target).not.toBe(`${allowed.port}`);
      else expect(kind === 'write' ? ['none', 'read'] : ['none']).toContain(accessTo(policy.files, target));
  });
  fc.assert(property, { seed: 18, numRuns: 100 });
});
