// Follows the sockets that other programs open, since the kernel announces none.
import { existsSync } from 'node:fs';
import { commandLine, listPids, newestPid, parentChain } from '../../platform/processes';
import { foldersOf, listedSockets, locate, networkOf } from '../local-sockets';

const SOCKETS_MS = 100;
const CONTAINERS_MS = 1000;
/** On a large machine the polls are up to ten times further apart, so that each takes no more of a core than this. */
const CPU_SHARE = 0.004;

/** False too if one of its ancestors has just ended, so that it cannot be told. */
function isOutsideSandboxes(pid: number): boolean {
  const chain = parentChain(pid);
  const isWhole = (chain.at(-1)?.parent ?? 2) <= 1;
  return isWhole && !chain.some((entry) => commandLine(entry.pid).includes(` ${process.argv[1]} `));
}

/** The processes in each network, but for the networks of Muster's sandboxes, whose sockets are their own. */
function processesByNetwork(): number[][] {
  const own = networkOf('self');
  return [...Map.groupBy(listPids(), networkOf)].flatMap(([network, members]) =>
    network === own || (network && isOutsideSandboxes(members[0] ?? 0)) ? [members] : [],
  );
}

export class SocketWatch {
  private readonly isExposed: (path: string) => boolean;
  /** The exposed paths of each socket that is open. */
  private known = new Map<string, string[]>();
  /** One process of each container. */
  private containers: number[] = [];
  private lastPid = '';
  private isStopped = false;

  constructor(isExposed: (path: string) => boolean) {
    this.isExposed = isExposed;
  }

  /** Returns the exposed sockets that are open now, and calls `onOpened` with later ones. */
  start(onOpened: (paths: string[]) => void): string[] {
    this.poll(() => this.findContainers(), CONTAINERS_MS);
    this.poll(() => onOpened(this.findNew()), SOCKETS_MS);
    this.findContainers();
    return this.findNew();
  }

  stop(): void {
    this.isStopped = true;
  }

  private poll(look: () => void, shortestMs: number, delayMs = shortestMs): void {
    setTimeout(() => {
      if (this.isStopped) return;
      const before = process.cpuUsage();
      look();
      const { user, system } = process.cpuUsage(before);
      const affordable = (user + system) / 1000 / CPU_SHARE;
      this.poll(look, shortestMs, Math.min(Math.max(affordable, shortestMs), 10 * shortestMs));
    }, delayMs).unref();
  }

  private findContainers(): void {
    const lastPid = newestPid();
    if (lastPid === this.lastPid) return;
    this.lastPid = lastPid;
    this.containers = processesByNetwork().flatMap((pids) => (pids.includes(process.pid) ? [] : pids.slice(0, 1)));
  }

  private findNew(): string[] {
    const before = this.known;
    let listed: string[] | undefined;
    const folders = (): string[] => (listed ??= foldersOf(processesByNetwork().flat()));
    const found: string[] = [];
    this.known = new Map();
    for (const { id, name } of ['self' as const, ...this.containers].flatMap(listedSockets)) {
      let paths = before.get(id);
      if (!paths?.every(existsSync)) {
        paths = locate(name, folders).filter(this.isExposed);
        found.push(...paths);
      }
      this.known.set(id, paths);
    }
    return [...new Set(found)];
  }
}
