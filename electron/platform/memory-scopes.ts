import { hash, randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import which from 'which';
import { memoryText } from './memory';
import { capture, type Environment } from './spawn';
import { waitUpTo } from './wait';

const ENV = '/usr/bin/env';
const ANSWER_MS = 5000;
/** systemd learns of a kill a moment after the process has gone. */
const RESULT_LAG_MS = 500;
/** A scope's limit is above the user's, so that the memory watch, which can name the command, usually comes first. */
const MARGIN = 1.25;
/** The flags for systemd 254 and later, and then for the versions before, which expand no `$` in a scope's command. */
const VERSION_FLAGS = [['--expand-environment=no', '--property=OOMPolicy=kill'], []];

interface Command {
  file: string;
  args: string[];
}

interface Systemd {
  path: string;
  flags: string[];
  /** What its programs need to reach the user's service manager. */
  bus: Environment;
}

/** Has the kernel hold processes to the memory limit, where the user has a systemd session. It works with no host too. */
export class MemoryScopes {
  private readonly prefix: string;
  private readonly limitBytes: () => number;
  private found: Promise<Systemd | undefined> | undefined;

  constructor(home: string, limitBytes: () => number) {
    this.prefix = `muster-${hash('sha256', home).slice(0, 8)}`;
    this.limitBytes = limitBytes;
  }

  async isAvailable(): Promise<boolean> {
    return (await this.find()) !== undefined;
  }

  /** The command in a scope of its own, or as it is where there are none. It keeps its pid and its environment. */
  async wrap(runtimeId: string, { file, args, env }: Command & { env: Environment }): Promise<Command> {
    const systemd = await this.find();
    if (!systemd) return { file, args };
    const scope = this.scopeArguments(runtimeId, systemd.flags);
    const lent = Object.keys(systemd.bus).filter((name) => env[name] !== systemd.bus[name]);
    if (lent.length === 0) return { file: systemd.path, args: [...scope, file, ...args] };
    const assignments = (from: Environment): string[] =>
      lent.flatMap((name) => (name in from ? `${name}=${from[name]}` : []));
    const restored = [ENV, ...lent.flatMap((name) => ['-u', name]), ...assignments(env)];
    return { file: ENV, args: [...assignments(systemd.bus), systemd.path, ...scope, ...restored, file, ...args] };
  }

  /** Says so if the kernel has killed a runtime at its limit. `doing` is what it was last known to do. */
  async explainKill(runtimeId: string, doing: string | undefined): Promise<string | undefined> {
    if (!(await this.isAvailable())) return undefined;
    const units = `${this.prefix}-${runtimeId}-*.scope`;
    let shown = '';
    await waitUpTo(RESULT_LAG_MS, async () => {
      shown = await this.systemctl('show', '--all', '--property=Result,MemoryMax', units);
      return !shown.includes('Result=success');
    });
    if (!shown.includes('Result=oom-kill')) return undefined;
    await this.systemctl('reset-failed', units);
    const bytes = Number(/^MemoryMax=(\d+)/m.exec(shown)?.[1] ?? this.maxBytes);
    return `Stopped at ${memoryText(bytes)} of memory, over its limit of ${memoryText(bytes / MARGIN)}.${doing ? ` ${doing}` : ''}`;
  }

  /** Gives the scopes that are running the present limit. */
  async applyLimit(): Promise<void> {
    const units = await this.systemctl('show', '--property=Id', '--value', `${this.prefix}-*.scope`);
    for (const unit of units.split('\n').filter(Boolean))
      await this.systemctl('set-property', '--runtime', unit, `MemoryMax=${this.maxBytes}`);
  }

  private get maxBytes(): number {
    return Math.round(this.limitBytes() * MARGIN);
  }

  private scopeArguments(name: string, flags: string[]): string[] {
    const unit = `--unit=${this.prefix}-${name}-${randomUUID().slice(0, 8)}`;
    const limits = [`--property=MemoryMax=${this.maxBytes}`, '--property=MemorySwapMax=0'];
    return ['--user', '--scope', '--quiet', unit, ...limits, ...flags, '--'];
  }

  private find(): Promise<Systemd | undefined> {
    this.found ??= this.probe();
    return this.found;
  }

  private async probe(): Promise<Systemd | undefined> {
    const { PATH = '', XDG_RUNTIME_DIR, DBUS_SESSION_BUS_ADDRESS } = process.env;
    const path = XDG_RUNTIME_DIR && (await which('systemd-run', { path: PATH, nothrow: true }));
    if (!path) return undefined;
    const bus = { XDG_RUNTIME_DIR, ...(DBUS_SESSION_BUS_ADDRESS && { DBUS_SESSION_BUS_ADDRESS }) };
    for (const flags of VERSION_FLAGS) {
      const args = [...this.scopeArguments('probe', flags), 'true'];
      const { code } = await capture(path, args, { env: { PATH, ...bus }, cwd: homedir(), timeoutMs: ANSWER_MS });
      if (code === 0) return { path, flags, bus };
    }
    return undefined;
  }

  private async systemctl(...args: string[]): Promise<string> {
    const systemd = await this.find();
    if (!systemd) return '';
    const env = { PATH: process.env.PATH ?? '', ...systemd.bus };
    return (await capture('systemctl', ['--user', ...args], { env, cwd: homedir(), timeoutMs: ANSWER_MS })).stdout;
  }
}
