import { createHash } from 'node:crypto';
import { z } from 'zod';
import { type Cleaned, type CleanUp, cleanedSchema, type LastCleanUp } from '../../../shared/contract/disk/schemas';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { DiskItem, DiskKind, DiskKinds } from '../../core/disk-kinds';
import type { Lifetime } from '../../core/lifetime';
import { serial } from '../../platform/serial';
import type { Store } from '../../store/store';
import type { Values } from '../../store/values';

const ID_CHARS = 10;
const LAST = 'last';

/** `id` is the one that the user was shown, and `itemId` is the item's own. */
const chosenSchema = z.object({ id: z.string(), kind: z.string(), itemId: z.string(), name: z.string() });
type Chosen = z.infer<typeof chosenSchema>;

/** The first of `waiting` may have been begun. This is a stored format: add to it, or migrate. */
const progressSchema = cleanedSchema.extend({ startedAt: z.number(), waiting: z.array(chosenSchema) });
type Progress = z.infer<typeof progressSchema>;

export function cleanUpOf(kind: DiskKind, item: DiskItem): CleanUp | undefined {
  if (!item.removal) return undefined;
  const { effect, losses = [], stamp, isOptional } = item.removal;
  const id = createHash('sha256')
    .update(JSON.stringify([kind.id, item.workspaceId, item.id, effect, losses, stamp, isOptional]))
    .digest('hex')
    .slice(0, ID_CHARS);
  return { id, effect, losses, isSuggested: losses.length === 0 && !isOptional };
}

/** Removes what the user was shown, and only while it is as it was shown. The next host finishes it if need be. */
export class Cleaner {
  private readonly kinds: DiskKinds;
  private readonly lifetime: Lifetime;
  private readonly stored: Values<Progress>;
  private readonly inOrder = serial();
  private readonly running = new Map<string, Promise<Cleaned>>();

  constructor(kinds: DiskKinds, lifetime: Lifetime, store: Store) {
    this.kinds = kinds;
    this.lifetime = lifetime;
    this.stored = store.table({ table: 'clean_ups', schema: progressSchema, subject: 'the clean-up' });
  }

  async last(wait: boolean): Promise<LastCleanUp | undefined> {
    if (wait) await this.inOrder(async () => {});
    const progress = this.stored.get(LAST);
    if (!progress) return undefined;
    const { waiting, ...done } = progress;
    return { ...done, left: waiting.length };
  }

  /** For a new host. `removalsEnded` waits for the removals of agents that the last host had begun. */
  resume(removalsEnded: () => Promise<unknown>): Promise<void> {
    return this.inOrder(async () => {
      const progress = this.stored.get(LAST);
      if (!progress?.waiting.length) return;
      await removalsEnded();
      await this.finish(progress, progress.waiting[0]);
    });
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
    const chosen = new Map<string, Chosen>();
    for (const kind of this.kinds.all)
      for (const item of await kind.list()) {
        const id = cleanUpOf(kind, item)?.id;
        if (id && ids.has(id)) chosen.set(id, { id, kind: kind.id, itemId: item.id, name: item.name });
      }
    const missing = [...ids.difference(chosen)];
    if (missing.length > 0)
      throw new MusterError(
        'changed',
        `Nothing was removed, because what was listed has changed, is in use or is gone: ${listed(missing)}.`,
      );
    return this.finish({ startedAt: Date.now(), removed: [], kept: [], waiting: [...chosen.values()] });
  }

  private async finish(progress: Progress, begun?: Chosen): Promise<Cleaned> {
    const { waiting, removed, kept } = progress;
    for (const chosen of [...waiting]) {
      this.save(progress);
      const named = { kind: chosen.kind, name: chosen.name };
      await this.remove(chosen, chosen === begun).then(
        () => removed.push(named),
        (error: unknown) => kept.push({ ...named, reason: errorData(error).message }),
      );
      waiting.shift();
    }
    if (removed.length + kept.length > 0) this.save(progress);
    return { removed, kept };
  }

  private save(progress: Progress): void {
    if (this.lifetime.isClosed)
      throw new MusterError('no-host', 'The host has quit. The clean-up goes on when Muster next starts.');
    this.stored.set(LAST, progress);
  }

  /** An earlier item's teardown can take minutes, so each is looked at again when its turn comes. */
  private async remove({ id, kind: kindId, itemId }: Chosen, wasBegun: boolean): Promise<void> {
    const kind = this.kinds.all.find((each) => each.id === kindId);
    const item = (await kind?.list(itemId))?.find((each) => each.id === itemId);
    if (!item && wasBegun) return;
    if (!kind || !item || cleanUpOf(kind, item)?.id !== id)
      throw new MusterError('changed', 'It has changed since it was listed.');
    await item.removal?.run();
  }
}
