import { hash, randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import which from 'which';
import { memoryText } from './memory';
import { capture, type Environment } from './spawn';
import { waitUpTo } from './wait';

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
  env: Environment;
}

interface Systemd {
  path: string;
  flags: string[];
  /** What its programs need to reach the user's service manager. */
  variables: Environment;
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

  /** The command in a scope of its own, or as it is where there are none. It keeps its pid. */
  async wrap<Given extends Command>(runtimeId: string, command: Given): Promise<Given> {
    const systemd = await this.find();
    if (!systemd) return command;
    const args = [...this.scopeArguments(runtimeId, systemd.flags), command.file, ...command.args];
    return { ...command, file: systemd.path, args, env: { ...systemd.variables, ...command.env } };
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
    const variables = { PATH, XDG_RUNTIME_DIR, ...(DBUS_SESSION_BUS_ADDRESS && { DBUS_SESSION_BUS_ADDRESS }) };
    for (const flags of VERSION_FLAGS) {
      const args = [...this.scopeArguments('probe', flags), 'true'];
      const { code } = await capture(path, args, { env: variables, cwd: homedir(), timeoutMs: ANSWER_MS });
      if (code === 0) return { path, flags, variables };
    }
    return undefined;
  }

  private async systemctl(...args: string[]): Promise<string> {
    const env = (await this.find())?.variables;
    if (!env) return '';
    return (await capture('systemctl', ['--user', ...args], { env, cwd: homedir(), timeoutMs: ANSWER_MS })).stdout;
  }
}
