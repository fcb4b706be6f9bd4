import type { Leases } from '../../jobs/leases';
import { freePorts, PORTS_PER_WORKTREE } from '../../workspaces/ports';

/** The first and the last port of a worktree. */
export const portRange = (first: number | undefined): [number, number] | undefined =>
  first === undefined ? undefined : [first, first + PORTS_PER_WORKTREE - 1];

/** Gives each worktree a range of ports of its own. */
export class PortAllocator {
  private readonly leases: Leases;
  private readonly owners: (() => number[])[] = [];

  constructor(leases: Leases) {
    this.leases = leases;
  }

  /** `firstPorts` lists the ranges that a feature has stored. */
  addOwner(firstPorts: () => number[]): void {
    this.owners.push(firstPorts);
  }

  /** `store` must store the first port of the range before it returns. */
  allocate<Result>(store: (port: number) => Result): Promise<Result> {
    return this.leases.hold(['ports'], 'free ports', async () =>
      store(await freePorts(this.owners.flatMap((firstPorts) => firstPorts()))),
    );
  }
}
