import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { logPath } from '../../platform/log';
import { commandLine, findProcess } from '../../platform/processes';
import { type Environment, signalProcess, spawnIsolated } from '../../platform/spawn';
import { stopTree } from '../../platform/stop-tree';

/** The installed nats-server, run with this home's configuration. */
export class Server {
  readonly config: string;
  private readonly home: string;
  private readonly env: () => Promise<Environment>;

  constructor(home: string, env: () => Promise<Environment>) {
    this.home = home;
    this.env = env;
    this.config = join(home, 'mesh', 'server.conf');
  }

  /** The file outlasts a server that was killed, and its number may be another process's by now. */
  get pid(): number | undefined {
    const path = join(this.home, 'mesh', 'server.pid');
    const pid = existsSync(path) ? Number(readFileSync(path, 'utf8')) : 0;
    return pid > 0 && commandLine(pid).endsWith(`--config ${this.config}`) ? pid : undefined;
  }

  async command(): Promise<{ file: string; args: string[] }> {
    // Debian has it in a folder that is only on root's PATH.
    const path = [(await this.env()).PATH, '/usr/sbin'].join(delimiter);
    const file = await which('nats-server', { path, nothrow: true });
    if (!file) throw new MusterError('not-installed', 'nats-server was not found; install version 2.9 or later.');
    const { pid } = this;
    if (pid) throw new MusterError('in-use', `The server is running already, with pid ${pid}.`);
    return { file, args: ['--config', this.config] };
  }

  /** Resolves with `ready`, and rejects if the server ends first. */
  async start(ready: (ended: AbortSignal) => Promise<void>): Promise<void> {
    const { file, args } = await this.command();
    const path = logPath(this.home, 'nats-server');
    const log = openSync(path, 'w', 0o600);
    const server = spawnIsolated(file, args, { cwd: '/', env: await this.env(), stdio: ['ignore', log, log] });
    closeSync(log);
    server.unref();
    const ended = new AbortController();
    const failed = once(server, 'exit').then(() => {
      ended.abort();
      const lines = readFileSync(path, 'utf8').trim().split('\n');
      const cause = lines.findLast((line) => line.includes('[FTL]'))?.split('[FTL]')[1] ?? lines.at(-1);
      throw new MusterError('launch-failed', `nats-server has ended: ${excerpt(cause ?? '', 400)}.`);
    });
    await Promise.race([failed, ready(ended.signal)]);
  }

  /** True if it runs. It ends the connections of keys that are no longer in its configuration. */
  reload(): boolean {
    const { pid } = this;
    if (pid) signalProcess(pid, 'SIGHUP');
    return pid !== undefined;
  }

  async stop(): Promise<void> {
    const running = this.pid && findProcess(this.pid);
    if (!running) throw new MusterError('not-running', 'The server is not running.');
    const left = await stopTree({ roots: [running] });
    if (left.length > 0) throw new MusterError('uncertain', `The server, pid ${running.pid}, has not ended.`);
  }
}
