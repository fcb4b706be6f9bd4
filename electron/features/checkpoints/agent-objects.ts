import type { Slice } from '../../agents/slices';
import type { Git } from '../../git/run';
import type { SnapshotStore } from '../../git/store';

/** Makes the snapshot store hold exactly the objects that an agent's slice names. It copies new ones from `source`. */
export type KeepObjects = (agentId: string, source: Git | undefined) => Promise<void>;

const ownerOf = (agentId: string, sliceName: string): string => `agents/${agentId}/${sliceName}`;

/** Holds the git objects that agents' slices name, such as those of checkpoints and reviews. */
export class AgentObjects {
  private readonly store: SnapshotStore;
  private readonly slices: { name: string; keep: KeepObjects; wasSetAside(agentId: string): boolean }[] = [];

  constructor(store: SnapshotStore) {
    this.store = store;
  }

  /** Nobody knows which objects a value that was set aside names, so its slice releases none while the copy exists. */
  addSlice<Value>(slice: Slice<Value, Value>, objectsIn: (value: Value) => string[]): KeepObjects {
    const { name } = slice;
    const keep: KeepObjects = (agentId, source) =>
      this.store.keep(ownerOf(agentId, name), source, (held) => {
        const named = objectsIn(slice.readStored(agentId));
        return slice.wasSetAside(agentId) ? [...held, ...named] : named;
      });
    this.slices.push({ name, keep, wasSetAside: (agentId) => slice.wasSetAside(agentId) });
    return keep;
  }

  /** Returns false if a slice was set aside, so that the store may still lack some of the agent's objects. */
  async keepAll(agentId: string, source: Git): Promise<boolean> {
    for (const { keep } of this.slices) await keep(agentId, source);
    return !this.slices.some(({ wasSetAside }) => wasSetAside(agentId));
  }

  /** For an agent that has been erased. */
  async releaseAll(agentId: string): Promise<void> {
    for (const { name } of this.slices) await this.store.release(ownerOf(agentId, name));
  }
}
