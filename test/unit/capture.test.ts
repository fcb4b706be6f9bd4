import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { capture } from '../../electron/platform/spawn.ts';
import { WAIT_MS } from '../rig/waiting.ts';
import { scratchFolder } from './scratch.ts';

it('keeps what a program wrote to stderr before its answer, also when the reader was busy', async () => {
  const cwd = scratchFolder();
  execFileSync('mkfifo', [join(cwd, 'written')]);
  const script = 'echo hello; echo blocked >&2; echo answer; echo > written; read never';
  const captured = capture('/bin/sh', ['-c', script], {
    env: {},
    cwd,
    timeoutMs: WAIT_MS,
    input: '',
    isComplete: (stdout) => stdout.includes('answer'),
  });
  // Blocks the event loop until both pipes hold their text.
  readFileSync(join(cwd, 'written'));
  expect(await captured).toMatchObject({ stdout: 'hello\nanswer\n', stderr: 'blocked\n', timedOut: false });
});
