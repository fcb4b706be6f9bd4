import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readLines } from '../../electron/platform/lines';
import { readLogin } from '../../electron/platform/login-environment';
import { socketPath } from '../../electron/platform/paths';
import { findProcess, isAlive } from '../../electron/platform/processes';
import { scrub } from '../../electron/platform/scrub';
import { spawnIsolated } from '../../electron/platform/spawn';
import { stopTree } from '../../electron/platform/stop-tree';
import { SESSION_VARIABLES } from '../../electron/providers/registry.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { scratchFolder } from './scratch';

const PATH = '/usr/bin:/bin';

describe('the login environment', () => {
  function homeWith(profile) {
    const HOME = scratchFolder();
    writeFileSync(join(HOME, '.profile'), profile);
    return { HOME, SHELL: '/bin/bash', PATH: `${PATH}:/from/the/desktop` };
  }

  it('has what a noisy start-up file adds, and keeps the PATH that it was started with', async () => {
    const { env, problem } = await readLogin(
      homeWith('set -x; echo Welcome; export PATH="/from/rc:$PATH" TWO="a\nb=c"'),
      [],
      WAIT_MS,
    );
    expect([env.TWO, problem]).toEqual(['a\nb=c', undefined]);
    expect(env.PATH).toMatch(/^\/from\/rc:.*:\/from\/the\/desktop$/);
  });

  it('gives up on a start-up file that hangs, and says so', async () => {
    const inherited = homeWith('tail -f /dev/null');
    expect(await readLogin(inherited, [], 300)).toEqual({
      env: inherited,
      problem: expect.stringContaining('/bin/bash did not finish starting'),
    });
  });

  it('drops the identity of Electron, an AppImage and outer agents, and keeps their settings', () => {
    const foreign =
      'ELECTRON_RUN_AS_NODE CHROME_DESKTOP ARGV0 TMUX CLAUDECODE CLAUDE_CODE_SESSION_ID CODEX_THREAD_ID OPENCODE_SESSION_ID PI_SESSION_ID';
    const kept = { CLAUDE_CONFIG_DIR: '/c', CODEX_HOME: '/x', CLAUDE_CODE_MAX_RETRIES: '2' };
    const appImage = { APPDIR: '/mnt/app', PATH: `/mnt/app/bin:${PATH}`, LD_LIBRARY_PATH: '/mnt/app/lib' };
    expect(
      scrub(
        { ...Object.fromEntries(foreign.split(' ').map((name) => [name, '1'])), ...appImage, ...kept },
        SESSION_VARIABLES,
      ),
    ).toEqual({ ...kept, PATH });
  });
});

describe('stopping a tree', () => {
  it('ends members that ignore SIGTERM or have detached, and nothing else', async () => {
    const mark = `MARK=${crypto.randomUUID()}`;
    const script = `trap '' TERM; tail -f /dev/null & child=$!; stray=$(env ${mark} setsid -f sh -c 'echo $$; exec tail -f /dev/null >&2'); echo $child $stray; wait`;
    const root = spawnIsolated('bash', ['-c', script], { env: { PATH }, stdio: ['ignore', 'pipe', 'ignore'] });
    const bystander = spawnIsolated('cat', [], { env: { PATH }, stdio: 'pipe' });
    const [printed] = await once(root.stdout, 'data');
    const members = [root.pid, ...String(printed).split(' ').map(Number)].map(findProcess);

    // The same pid with another start time is another process.
    const reused = { pid: bystander.pid, startTime: 'earlier' };
    expect(await stopTree({ roots: [members[0], reused], mark })).toEqual([]);
    expect(members.map(isAlive)).toEqual([false, false, false]);
    expect(findProcess(bystander.pid)).toBeDefined();
    bystander.stdin.end();
  });
});

it('reads the same lines however the bytes are cut, and skips those that are too long', async () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '漢', '😀'), minLength: 1, maxLength: 12 }));
  await fc.assert(
    fc.asyncProperty(lines, fc.integer({ min: 1, max: 9 }), async (written, step) => {
      const bytes = Buffer.from(written.map((line) => `${line}\n`).join(''));
      const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, index) =>
        bytes.subarray(index * step, (index + 1) * step),
      );
      const stream = Readable.from(chunks, { objectMode: false });
      const read = [];
      readLines(
        stream,
        10,
        (line) => read.push(line),
        () => read.push('too long'),
      );
      await once(stream, 'end');
      expect(read).toEqual(written.map((line) => (line.length > 10 ? 'too long' : line)));
    }),
    { seed: 5 },
  );
});

it('keeps a socket inside its home where the path is short enough', () => {
  const home = scratchFolder();
  expect(socketPath(home, 'host')).toBe(join(home, 'run', 'host.sock'));
});
