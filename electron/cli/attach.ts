import { isRunning } from '../../shared/contract/agents/constants';
import type { TerminalInput } from '../../shared/contract/agents/terminal';
import type { ErrorData } from '../../shared/contract/error-data';
import { MusterError } from '../../shared/contract/errors';
import type { ControlClient } from '../transports/socket/client';
import { acrossHosts, call, connectToHost } from './connection';

const DETACH_KEY = '\x1d';
const CLEAR = '\x1b[0m\x1b[H\x1b[2J';
/** Turns off every mode that the program may have left on in the user's terminal, and goes to its last line. */
const RESTORE = '\x1b[?1000;1002;1003;1004;1006;1016;2004;1047;1l\x1b[?25h\x1b[0m\x1b[0 q\x1b[r\x1b[999H\r\n';

/** The keeper answers these. A second answer, from the user's terminal, would arrive as typed text. */
const QUERIES =
  /\x1b\[[?>=]?[\d;]*(?:[cn]|\$p)|\x1b\[(?:\?u|>0?q)|\x1b\][\d;]+\?(?:\x07|\x1b\\)|\x1bP[$+]q[^\x1b]*\x1b\\/g;

/** Resolves when the user detaches or the agent stops, with the reason if the view itself has failed. */
async function show(host: ControlClient, agent: string, onShown: () => void): Promise<ErrorData | undefined> {
  const { stdin, stdout } = process;
  let end = (_problem?: ErrorData): void => {};
  const ended = new Promise<ErrorData | undefined>((resolve, reject) => {
    end = resolve;
    void host.closed.then(() => reject(new MusterError('no-host', 'The host has quit; the agent keeps running.')));
  });
  const send = (input: TerminalInput): Promise<unknown> => host.request({ type: 'input', input }).catch(() => {});
  const followSize = (): void => void send({ type: 'resize', cols: stdout.columns, rows: stdout.rows });
  const onKeys = (keys: string): void => {
    const [data = ''] = keys.split(DETACH_KEY);
    const sent = data ? send({ type: 'keys', data }) : Promise.resolve();
    if (data !== keys) void sent.then(() => end());
  };
  host.onPush = (push) => {
    if (push.type !== 'terminal') return end();
    if (push.output.type === 'exited') return end(push.output.problem);
    if (push.output.type === 'resized') return;
    const { type, data } = push.output;
    if (stdin.listenerCount('data') === 0) stdin.setRawMode(true).setEncoding('utf8').on('data', onKeys).resume();
    onShown();
    stdout.write((type === 'snapshot' ? CLEAR : '') + data.replace(QUERIES, ''), () =>
      send({ type: 'ack', chars: data.length }),
    );
  };
  const attached = host.request({ type: 'attach', agent }).then(followSize);
  stdout.on('resize', followSize);
  try {
    return (await Promise.all([ended, attached]))[0];
  } finally {
    stdout.off('resize', followSize);
    stdin.off('data', onKeys).pause().setRawMode(false);
  }
}

/** Throws if the terminal cannot be reached. A multiplexer's window would close before the user could read the error. */
export async function tryTerminal(agent: string): Promise<void> {
  const host = await connectToHost();
  const shown = new Promise<ErrorData | undefined>((resolve) => {
    host.onPush = (push) =>
      resolve(push.type === 'terminal' && push.output.type === 'exited' ? push.output.problem : undefined);
  });
  const problem = await host
    .request({ type: 'attach', agent })
    .then(() => Promise.race([shown, host.closed]))
    .finally(() => host.close());
  if (problem) throw new MusterError(problem.code, problem.message);
}

export async function attach(agent: string): Promise<void> {
  const { id, name, status, view } = await call('agent.get', { agent });
  if (!isRunning(status)) {
    const look = `muster ${view === 'chat' ? 'log' : 'screen'} ${name}`;
    throw new MusterError('not-running', `${name} is ${status}; resume it first, or see \`${look}\`.`);
  }
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new MusterError('invalid', 'attach needs a terminal; in a script, use `screen` and `keys`.');

  let wasShown = false;
  const onShown = (): void => {
    wasShown = true;
  };
  const problem = await acrossHosts((host) => show(host, id, onShown)).finally(
    () => wasShown && process.stdout.write(RESTORE),
  );
  if (problem) throw new MusterError(problem.code, problem.message);
  process.stdout.write(`Detached from ${name}.\n`);
}
