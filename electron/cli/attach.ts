import { isRunning } from '../../shared/agent';
import { MusterError } from '../../shared/errors';
import type { TerminalInput } from '../../shared/terminal';
import { reachHost } from './reach';

const DETACH_KEY = '\x1d';
const CLEAR = '\x1b[0m\x1b[H\x1b[2J';
/** Turns off every mode that the program may have left on in the person's terminal, and goes to its last line. */
const RESTORE = '\x1b[?1000;1002;1003;1004;1006;1016;2004;1047;1l\x1b[?25h\x1b[0m\x1b[0 q\x1b[r\x1b[999H\r\n';

/** The keeper answers these. A second answer, from the person's terminal, would arrive as typed text. */
const QUERIES =
  /\x1b\[[?>=]?[\d;]*(?:[cn]|\$p)|\x1b\[(?:\?u|>0?q)|\x1b\][\d;]+\?(?:\x07|\x1b\\)|\x1bP[$+]q[^\x1b]*\x1b\\/g;

export async function attach(agent: string): Promise<void> {
  const { stdin, stdout } = process;
  const host = await reachHost();
  const { name, status } = await host.call('agent.get', { agent });
  if (!isRunning(status))
    throw new MusterError('not-running', `${name} is ${status}; resume it first, or see \`muster screen\`.`);
  if (!stdin.isTTY || !stdout.isTTY)
    throw new MusterError('invalid', 'attach needs a terminal; in a script, use `screen` and `keys`.');

  const send = (input: TerminalInput): void => void host.request({ type: 'input', input }).catch(() => {});
  const followSize = (): void => send({ type: 'resize', cols: stdout.columns, rows: stdout.rows });
  host.onPush = (push) => {
    if (push.type !== 'terminal' || push.output.type === 'exited') return host.close();
    if (push.output.type === 'resized') return;
    const { type, data } = push.output;
    stdout.write((type === 'snapshot' ? CLEAR : '') + data.replace(QUERIES, ''), () =>
      send({ type: 'ack', chars: data.length }),
    );
  };
  await host.request({ type: 'attach', agent });

  stdin.setRawMode(true).setEncoding('utf8');
  stdin.on('data', (keys: string) => {
    const [data = ''] = keys.split(DETACH_KEY);
    const sent = host.request({ type: 'input', input: { type: 'keys', data } }).catch(() => {});
    if (data !== keys) void sent.then(() => host.close());
  });
  stdout.on('resize', followSize);
  followSize();
  await host.closed;
  stdin.setRawMode(false);
  stdout.write(`${RESTORE}Detached from ${name}.\n`);
}
