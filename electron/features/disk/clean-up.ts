import { createHash } from 'node:crypto';
import type { Cleaned, CleanUp } from '../../../shared/contract/disk/schemas';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { DiskItem, DiskKind, DiskKinds } from '../../core/disk-kinds';
import type { Lifetime } from '../../core/lifetime';
import { serial } from '../../platform/serial';

const ID_CHARS = 10;

export function cleanUpOf(kind: DiskKind, item: DiskItem): CleanUp | undefined {
  if (!item.removal) return undefined;
  const { effect, losses = [], stamp, isOptional } = item.removal;
  const id = createHash('sha256')
    .update(JSON.stringify([kind.id, item.workspaceId, item.id, effect, losses, stamp, isOptional]))
    .digest('hex')
    .slice(0, ID_CHARS);
  return { id, effect, losses, isSuggested: losses.length === 0 && !isOptional };
}

/** Removes what the user was shown, and only while it is as it was shown. */
export class Cleaner {
  private readonly kinds: DiskKinds;
  private readonly lifetime: Lifetime;
  private readonly inOrder = serial();
  private readonly running = new Map<string, Promise<Cleaned>>();

  constructor(kinds: DiskKinds, lifetime: Lifetime) {
    this.kinds = kinds;
    this.lifetime = lifetime;
  }

  /** A repeat of a request that is still running gets that one's result. */
  clean(ids: string[]): Promise<Cleaned> {
    const wanted = new Set(ids.map((id) => id.toLowerCase()));
    const key = [...wanted].sort().join();
    const cleaning =
      this.running.get(key) ?? this.inOrder(() => this.removeAll(wanted)).finally(() => this.running.delete(key));
    this.running.set(key, cleaning);
    return cleaning;
  }

  private async removeAll(ids: Set<string>): Promise<Cleaned> {
    const chosen = new Map<string, [DiskKind, DiskItem]>();
    for (const kind of this.kinds.all)
      for (const item of await kind.list()) {
        const id = cleanUpOf(kind, item)?.id;
        if (id && ids.has(id)) chosen.set(id, [kind, item]);
      }
    const missing = [...ids.difference(chosen)];
    if (missing.length > 0)
      throw new MusterError(
        'changed',
        `Nothing was removed, because what was listed has changed, is in use or is gone: ${listed(missing)}.`,
      );
    const cleaned: Cleaned = { removed: [], kept: [] };
    for (const [id, [kind, item]] of chosen) {
      const named = { kind: kind.id, name: item.name };
      try {
        await this.remove(kind, item, id);
        cleaned.removed.push(named);
      } catch (error) {
        cleaned.kept.push({ ...named, reason: errorData(error).message });
      }
    }
    return cleaned;
  }

  /** An earlier item's teardown can take minutes, so each is looked at again when its turn comes. */
  private async remove(kind: DiskKind, shown: DiskItem, id: string): Promise<void> {
    if (this.lifetime.isClosed) throw new MusterError('no-host', 'The host has quit.');
    const item = (await kind.list(shown.id)).find((each) => cleanUpOf(kind, each)?.id === id);
    if (!item) throw new MusterError('changed', 'It has changed since it was listed.');
    await item.removal?.run();
  }
}
