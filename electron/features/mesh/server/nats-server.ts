import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import { MusterError } from '../../../../shared/contract/errors';
import { excerpt } from '../../../../shared/util/text';
import { logPath } from '../../../platform/log';
import { commandLine, findProcess } from '../../../platform/processes';
import { type Environment, signalProcess, spawnIsolated } from '../../../platform/spawn';
import { stopTree } from '../../../platform/stop-tree';

/** The installed nats-server, run with this home's configuration. */
export class NatsServer {
  readonly configPath: string;
  private readonly home: string;
  private readonly env: () => Promise<Environment>;

  constructor(home: string, env: () => Promise<Environment>) {
    this.home = home;
    this.env = env;
    this.configPath = join(home, 'mesh', 'server.conf');
  }

  /** A killed server leaves its pid file behind, and another process may have that pid since. */
  get pid(): number | undefined {
    const path = join(this.home, 'mesh', 'server.pid');
    const pid = existsSync(path) ? Number(readFileSync(path, 'utf8')) : 0;
    return pid > 0 && commandLine(pid).endsWith(`--config ${this.configPath}`) ? pid : undefined;
  }

  async command(): Promise<{ file: string; args: string[] }> {
    // Debian has it in a folder that is only on root's PATH.
    const path = [(await this.env()).PATH, '/usr/sbin'].join(delimiter);
    const file = await which('nats-server', { path, nothrow: true });
    if (!file) throw new MusterError('not-installed', 'nats-server was not found; install version 2.9 or later.');
    const { pid } = this;
    if (pid) throw new MusterError('in-use', `The server is running already, with pid ${pid}.`);
    return { file, args: ['--config', this.configPath] };
  }

  /** Resolves when `ready` does, and rejects if the server exits first. */
  async start(ready: (exited: AbortSignal) => Promise<void>): Promise<void> {
    const { file, args } = await this.command();
    const path = logPath(this.home, 'nats-server');
    const log = openSync(path, 'w', 0o600);
    const server = spawnIsolated(file, args, { cwd: '/', env: await this.env(), stdio: ['ignore', log, log] });
    closeSync(log);
    server.unref();
    const exited = new AbortController();
    const failed = once(server, 'exit').then(() => {
      exited.abort();
      const lines = readFileSync(path, 'utf8').trim().split('\n');
      const cause = lines.findLast((line) => line.includes('[FTL]'))?.split('[FTL]')[1] ?? lines.at(-1);
      throw new MusterError('launch-failed', `nats-server has ended: ${excerpt(cause ?? '', 400)}.`);
    });
    await Promise.race([failed, ready(exited.signal)]);
  }

  /** Returns false if the server is not running. A reload disconnects the keys that the configuration does not list. */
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
