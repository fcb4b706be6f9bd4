import type { HostSnapshot, SnapshotPart } from '../../shared/contract/snapshot';

/** Builds `host.snapshot` from the parts that features add. */
export class Snapshot {
  private readonly readers = new Map<SnapshotPart, () => object>();

  add<Fields extends object>(part: SnapshotPart<Fields>, read: () => NoInfer<Fields>): void {
    if (this.readers.has(part)) throw new Error(`The snapshot's ${Object.keys(part.shape).join(', ')} is added twice.`);
    this.readers.set(part, read);
  }

  read(): HostSnapshot {
    return Object.assign({}, ...this.readers.values().map((read) => read()));
  }
}
