// Sessions that the real CLIs make outside Muster.
import { execFile } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';

export async function runCli(rig, name, args, cwd = rig.shop) {
  const env = { ...rig.env, PATH: `${join(rig.home, 'bin')}:${rig.env.PATH}` };
  const running = promisify(execFile)(join(rig.home, 'bin', name), args, { env, cwd });
  running.child.stdin.end();
  return (await running).stdout;
}

const ONE_TURN = {
  claude: (text, { resume, fork }) => [
    ...['-p', text, '--output-format', 'json', '--permission-mode', 'acceptEdits'],
    ...(resume ? ['--resume', resume] : []),
    ...(fork ? ['--resume', fork, '--fork-session'] : []),
  ],
  codex: (text, { resume }) => [
    'exec',
    '--json',
    '--sandbox',
    'workspace-write',
    ...(resume ? ['resume', resume] : []),
    text,
  ],
  opencode: (text) => ['run', '--format', 'json', text],
};

/** Resolves to the session's id. */
export async function outsideTurn(rig, provider, text, { cwd = rig.shop, ...how } = {}) {
  const printed = await runCli(rig, provider, ONE_TURN[provider](text, how), cwd);
  return /"(?:session_id|thread_id|sessionID)":"([\w-]+)"/.exec(printed)[1];
}

export function trustInClis(rig) {
  const projects = { [rig.shop]: { hasTrustDialogAccepted: true } };
  rig.write('.claude.json', JSON.stringify({ ...JSON.parse(rig.read('.claude.json')), projects }));
  rig.write(
    '.codex/config.toml',
    `${rig.read('.codex/config.toml')}[projects."${rig.shop}"]\ntrust_level = "trusted"\n`,
  );
}

/** Runs the CLI's own TUI in a terminal that Muster knows only as a shell. */
export async function inOwnTerminal(rig, core, provider, prompt) {
  trustInClis(rig);
  const flags = { claude: '--permission-mode default', codex: '--no-daemon' }[provider];
  await core.start('terminal', 'shell', { args: [`${provider} ${flags} '${prompt}'`] });
  const mirror = async () => (await core.call('agent.list')).find((agent) => agent.mirror);
  await expect.poll(mirror).toBeDefined();
  return mirror();
}

/** Each file's size and time of change. */
export function filesUnder(...folders) {
  const paths = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
      entry.isFile() ? join(entry.parentPath, entry.name) : [],
    ),
  );
  return Object.fromEntries(paths.map((path) => [path, `${statSync(path).size} ${statSync(path).mtimeMs}`]));
}

export const sessionFile = (rig, provider, id) =>
  Object.keys(filesUnder(join(rig.home, `.${provider}`))).find((path) => path.endsWith(`${id}.jsonl`));
