// Shows an agent in the user's multiplexer, as a window that runs `muster attach`. The keeper still holds its process.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { Agent } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { excerpt } from '../../shared/util/text';
import { parseJson } from '../platform/lines';
import { dataHome } from '../platform/paths';
import { tryTerminal } from './attach';

export const MULTIPLEXERS = ['tmux', 'cmux', 'auto'] as const;
export type Multiplexer = (typeof MULTIPLEXERS)[number];

const ANSWER_MS = 10_000;

type Open = (agent: Agent) => Promise<string>;

function run(program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) =>
    execFile(program, args, { timeout: ANSWER_MS }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.trim());
      if (error.code === 'ENOENT')
        return reject(new MusterError('not-installed', `${program} was not found on the PATH.`));
      reject(
        new MusterError(
          'launch-failed',
          `${program} failed: ${excerpt(stderr || 'it gave no answer').replace(/\.$/, '')}.`,
        ),
      );
    }),
  );
}

/** The window gets the multiplexer's environment, which may lack `muster` on its PATH and MUSTER_HOME. */
function attachCommand({ name }: Agent): string[] {
  const asNode = process.versions.electron ? ['ELECTRON_RUN_AS_NODE=1'] : [];
  return [
    'env',
    `MUSTER_HOME=${dataHome()}`,
    ...asNode,
    process.execPath,
    join(import.meta.dirname, 'cli.js'),
    'attach',
    name,
  ];
}

async function tmux(): Promise<Open> {
  await run('tmux', '-V');
  // Inside tmux its server must answer. Outside, one is started if there is none.
  const session = await run('tmux', 'display-message', '-p', '#{session_id}').catch((error: unknown) => {
    if (process.env.TMUX) throw error;
  });
  return async (agent) => {
    const place = session ? ['new-window', '-d', '-t', `${session}:`] : ['new-session', '-d', '-s', 'muster'];
    const format = ['-P', '-F', '#{window_id} #{session_name}:#{window_index}'];
    const made = await run('tmux', ...place, ...format, '-n', agent.name, '--', ...attachCommand(agent));
    const [id = '', ...name] = made.split(' ');
    // It fails if the window has closed already.
    await run('tmux', 'set-option', '-w', '-t', id, 'remain-on-exit', 'off').catch(() => {});
    return `the tmux window ${name.join(' ')}`;
  };
}

async function cmux(): Promise<Open> {
  await run('cmux', 'ping');
  return async (agent) => {
    const made = await run('cmux', '--json', 'new-surface', '--type', 'terminal', '--focus', 'false');
    const { surface_ref: surface, workspace_ref: workspace } = (parseJson(made) ?? {}) as Record<
      string,
      string | undefined
    >;
    if (!surface) throw new MusterError('launch-failed', 'cmux did not name the tab that it made.');
    const target = [...(workspace ? ['--workspace', workspace] : []), '--surface', surface];
    await run('cmux', 'rename-tab', ...target, agent.name).catch(() => {});
    // `exec` replaces the tab's shell, so the tab closes with the command. cmux interprets backslashes, so the quoting avoids them.
    const words = attachCommand(agent).map((word) => `'${word.replaceAll("'", `'"'"'`)}'`);
    await run('cmux', 'send', ...target, '--', `exec ${words.join(' ')}\\n`);
    return 'a cmux tab';
  };
}

/** Throws if the multiplexer cannot be used. Otherwise returns a function that opens the window and describes where it is. */
export async function prepareWindow(wanted: Multiplexer): Promise<Open> {
  const { TMUX, CMUX_SURFACE_ID, CMUX_WORKSPACE_ID } = process.env;
  // Inside tmux inside a cmux tab, tmux wins.
  const enclosing = TMUX ? 'tmux' : CMUX_SURFACE_ID || CMUX_WORKSPACE_ID ? 'cmux' : undefined;
  const chosen = wanted === 'auto' ? enclosing : wanted;
  if (!chosen) throw new MusterError('not-found', '--show-in auto needs to be run inside tmux or cmux.');
  const open = await { tmux, cmux }[chosen]();
  return async (agent) => {
    if (agent.host) await tryTerminal(agent.id);
    return open(agent);
  };
}
