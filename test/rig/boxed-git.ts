// A real sandbox around bash, in a worktree of the rig's repository, and Muster's own git beside it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { Checkouts } from '../../electron/git/checkouts.ts';
import { probeSandbox, requirePrograms } from '../../electron/sandbox/availability.ts';
import { sandboxFolder } from '../../electron/sandbox/folder.ts';
import { withLock } from '../../electron/sandbox/git/lock.ts';
import { recordFolderOf, sandboxGitFolder } from '../../electron/sandbox/git/places.ts';
import { Sandbox } from '../../electron/sandbox/sandbox.ts';
import { allowancesSchema } from '../../shared/contract/sandbox/schemas.ts';
import { checkout } from './rig.ts';

/** Runs each line that it is given, and answers with its exit code and its output. */
const SHELL = `while IFS= read -r line; do out=$(eval "$line" 2>&1 < /dev/null); echo "$? $(printf %s "$out" | base64 -w0)"; done`;

/** TEST_GIT names the folder of another git than the system's. */
export function chooseGit(rig) {
  if (process.env.TEST_GIT) rig.env.PATH = `${process.env.TEST_GIT}:${rig.env.PATH}`;
}

export function addWorktree(rig, name) {
  const root = join(rig.env.MUSTER_HOME, 'worktrees', name);
  rig.git(rig.shop, 'worktree', 'add', '-b', `muster/${name}`, root);
  return root;
}

export function musterGit(rig, trash = { discard: () => {} }) {
  return new Checkouts(rig.env.MUSTER_HOME, trash, async () => rig.env, new AbortController().signal);
}

let count = 0;

/** `worktree` is as in a `SandboxRequest`. Without it, the sandbox works in place. */
export async function openBox(rig, root, worktree, { cwd = root, readable = [] } = {}) {
  const { env } = rig;
  const home = env.MUSTER_HOME;
  const records = sandboxGitFolder(home);
  const folder = sandboxFolder(home, `box${count++}`);
  mkdirSync(folder.path, { recursive: true });
  const sandbox = new Sandbox(
    {
      folder,
      entriesDir: join(checkout, 'out/main'),
      programs: requirePrograms(await probeSandbox(env, join(checkout, 'out/main'))),
    },
    {
      root,
      git: { root, records, env, worktree },
      writable: [],
      readable,
      readOnly: [],
      hidden: [home],
      keyVariables: [],
      caches: join(home, 'caches'),
      allowances: allowancesSchema.parse({}),
      env,
    },
  );
  const { file, args, ...options } = sandbox.wrap({ file: '/bin/bash', args: ['-c', SHELL], cwd, env });
  const runner = spawn(file, args, { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(runner, 'exit');
  const answers = createInterface(runner.stdout)[Symbol.asyncIterator]();
  onTestFinished(() => void runner.kill('SIGKILL'));

  const box = {
    runner,
    exited,
    /** Stops the runner, between two passes, so that it copies nothing. */
    stall: () => withLock(basename(recordFolderOf(records, root)), async () => runner.kill('SIGSTOP')),
    async try(line) {
      runner.stdin.write(`${line.replaceAll('\n', ' ')}\n`);
      const [code, printed] = (await answers.next()).value.split(' ');
      return { code: Number(code), printed: Buffer.from(printed, 'base64').toString() };
    },
    /** What a command that must succeed printed. */
    async run(line) {
      const { code, printed } = await box.try(line);
      if (code !== 0) throw new Error(`${line} exited ${code}: ${printed}`);
      return printed;
    },
    close: () => runner.stdin.end() && exited,
    messages: () =>
      (existsSync(folder.events) ? readFileSync(folder.events, 'utf8') : '')
        .split('\n')
        .flatMap((line) => (line ? JSON.parse(line).message : [])),
  };
  await box.run('true');
  return box;
}
