// The only way that tests run Muster or an agent's CLI: an environment built from nothing, a throw-away HOME,
// a made-up key, and a model on loopback.
import { execFile, execFileSync, spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { startModel } from './model/model.ts';

export const checkout = resolve(import.meta.dirname, '../..');
const KEY = 'made-up-key-for-the-scripted-model';
const SCRIPTED_MODEL = {
  limit: { context: 100_000, output: 4000 },
  cost: { input: 3, output: 15 },
  modalities: { input: ['text', 'image'], output: ['text'] },
};

/** The Node that started npm, so the command is tested on the machine's own. */
const usersNode = process.env.npm_node_execpath ?? process.execPath;

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(resolve(folder, name)), { recursive: true });
    writeFileSync(resolve(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

function writeHome(home, modelUrl) {
  writeFiles(home, {
    // Only the login shell knows where the CLIs are, as on a desktop.
    '.bash_profile': 'export PATH="$HOME/bin:$PATH"\nPS1=\'\\W \\$ \'\n',
    '.gitconfig': '[user]\nname = Muster\nemail = muster@example.invalid\n[init]\ndefaultBranch = main\n',
    '.claude.json': JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    }),
    '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`,
    '.config/opencode/opencode.json': JSON.stringify({
      model: 'scripted/large',
      enabled_providers: ['scripted'],
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${modelUrl}/v1`, apiKey: KEY },
          models: { large: SCRIPTED_MODEL, small: SCRIPTED_MODEL },
        },
      },
    }),
    '.pi/agent/settings.json': JSON.stringify({ defaultProvider: 'scripted', defaultModel: 'large' }),
    '.pi/agent/models.json': JSON.stringify({
      providers: {
        scripted: {
          baseUrl: `${modelUrl}/v1`,
          api: 'openai-completions',
          apiKey: KEY,
          models: [{ id: 'large', input: ['text', 'image'] }],
        },
      },
    }),
    'bin/muster': `#!/bin/sh\nexec '${usersNode}' '${join(checkout, 'out/main/cli.js')}' "$@"\n`,
  });
  for (const name of ['claude', 'codex', 'opencode', 'pi'])
    symlinkSync(join(checkout, 'test/clis/node_modules/.bin', name), join(home, 'bin', name));
  symlinkSync(process.execPath, join(home, 'bin', 'node'));
}

/** The live processes that were started with this HOME, which only the rig gives out. */
export function processesOf(home) {
  const pids = existsSync('/proc') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  return pids
    .map(Number)
    .filter((pid) => pid !== process.pid && readProc(pid, 'environ').split('\0').includes(`HOME=${home}`));
}

/** The processes that run a script. A child looks like its parent until it has loaded its own program, and is left out. */
export function running(rig, script) {
  const pids = processesOf(rig.home).filter((pid) => readProc(pid, 'cmdline').includes(script));
  const parentOf = (pid) => Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1] ?? pid);
  return pids.filter((pid) => !pids.includes(parentOf(pid)));
}

export function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** A zombie counts as gone, once its other threads have exited and so released its locks and sockets. */
export const isAlive = (pid) => /^(State:\t[^ZX]|Threads:\t(?![01]$))/m.test(readProc(pid, 'status'));

export function kill(pids, signal = 'SIGKILL') {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
}

/** `runInProcess` is a cheaper way for `rig.muster` to run the command: see in-process-command.ts. */
export async function createRig({
  env: extraEnv = {},
  improvise = undefined,
  runInProcess = undefined,
  parent = '/var/tmp',
} = {}) {
  // Codex complains of a home under the system's temp folder.
  const root = realpathSync(mkdtempSync(join(parent, 'muster-')));
  const home = join(root, 'home');
  const model = await startModel(improvise);
  writeHome(home, model.url);
  mkdirSync(join(root, 'tmp'));
  const env = {
    HOME: home,
    PATH: '/usr/bin:/bin',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    TMPDIR: join(root, 'tmp'),
    MUSTER_HOME: join(root, 'data'),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: KEY,
    SCRIPTED_API_KEY: KEY,
    CLAUDE_CODE_MAX_RETRIES: '0',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    ...extraEnv,
  };

  const rig = {
    root,
    home,
    env,
    model,
    command: join(home, 'bin', 'muster'),

    /** Paths are from HOME. */
    read: (path) => readFileSync(resolve(home, path), 'utf8'),
    write: (path, text) => writeFiles(home, { [path]: text }),

    git: (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd(),

    commit(folder, files, message = 'Change') {
      writeFiles(folder, files);
      rig.git(folder, 'add', '--', ...Object.keys(files));
      rig.git(folder, 'commit', '-m', message);
    },

    /** A git repository with one commit. */
    repository(name = 'shop', files = { 'README.md': '# Shop\n' }) {
      const folder = join(home, name);
      rig.git(home, 'init', folder);
      rig.commit(folder, files, 'Start');
      return folder;
    },

    /** Runs the command to its end, always as a process. */
    run(args, { input = '', env: more = {} } = {}) {
      return new Promise((done) => {
        const options = { env: { ...env, ...more }, cwd: home, maxBuffer: 1 << 28 };
        const child = execFile(rig.command, args, options, (_, stdout, stderr) =>
          done({ code: child.exitCode, stdout, stderr }),
        );
        child.stdin.on('error', () => {}).end(input);
      });
    },

    /** The JSON result of a command that must succeed. */
    async muster(...args) {
      const { code, stdout, stderr } =
        (await runInProcess?.(rig, ['--json', ...args])) ?? (await rig.run(['--json', ...args]));
      if (code !== 0) throw new Error(`muster ${args.join(' ')} exited ${code}: ${stderr}`);
      return JSON.parse(stdout);
    },

    spawn: (...args) => spawn(rig.command, args, { env, cwd: home }),

    /** The host's and the keeper's logs, which have the errors that no caller was given. */
    logs: () =>
      ['host', 'keeper']
        .map((name) => join(env.MUSTER_HOME, 'logs', `${name}.log`))
        .map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : ''))
        .join(''),

    /** For a test that expects something to be logged. */
    takeLogs() {
      const logged = rig.logs();
      for (const name of ['host', 'keeper']) rig.write(join(env.MUSTER_HOME, 'logs', `${name}.log`), '');
      return logged;
    },

    /** The same, as the first line of each entry without its time. */
    takeLogEntries: () =>
      rig
        .takeLogs()
        .split('\n')
        .filter((line) => /^\S/.test(line))
        .map((line) => line.replace(/^\d{4}-\S+ /, '')),

    dispose() {
      for (let pids = processesOf(home); pids.length > 0; pids = processesOf(home)) kill(pids);
      model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return rig;
}
