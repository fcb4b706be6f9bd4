import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { privateFolder } from '../platform/paths';
import { serial } from '../platform/serial';
import { sizesByRoot } from './object-sizes';
import { asLines, type Git } from './run';

/** An object that no ref holds yet may be about to get one, or may be shown on the screen. */
const GRACE = '1.hour.ago';
const SWEEP_EVERY_MS = 86_400_000;

export type ObjectFormat = 'sha1' | 'sha256';

const FORMATS: ObjectFormat[] = ['sha1', 'sha256'];
const formatOf = (id: string): ObjectFormat => (id.length === 40 ? 'sha1' : 'sha256');

/**
 * Muster's own git store, which holds the checkpoints and archives of every repository. Its refs point to trees and
 * blobs, and it has its own copy of all that they reach, so nothing that happens to a repository can break one.
 */
export class SnapshotStore {
  readonly folder: string;
  private readonly gitIn: (cwd: string) => Promise<Git>;
  /** A sweep must not delete an object between the check that finds it and the ref that holds it. */
  private readonly inOrder = serial();
  private readonly made = new Map<ObjectFormat, Promise<unknown>>();
  private readonly sweepListeners: (() => void)[] = [];
  private refs: Map<string, Set<string>> | undefined;

  constructor(home: string, gitIn: (cwd: string) => Promise<Git>) {
    this.folder = join(home, 'checkpoints');
    this.gitIn = gitIn;
  }

  /** The folder that new objects are written to. */
  async objectFolder(format: ObjectFormat): Promise<string> {
    const path = this.pathOf(format);
    const make = async (): Promise<unknown> =>
      existsSync(join(path, 'objects/pack')) ||
      (await this.gitIn(privateFolder(this.folder)))
        .run(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`, path])
        .finally(() => this.made.delete(format));
    const making = this.made.get(format) ?? make();
    this.made.set(format, making);
    await making;
    return join(path, 'objects');
  }

  /** Makes these the objects that `owner` holds, which is named `KIND/ID[/PART]`. `source` finds those that the store lacks. */
  keep(owner: string, source: Git | undefined, wanted: (held: string[]) => string[]): Promise<void> {
    return this.inOrder(async () => {
      const refs = await this.readRefs();
      const before = refs.get(owner) ?? new Set<string>();
      const after = new Set(wanted([...before]));
      const added = [...after.difference(before)];
      const unknown = added.filter((id) => !refs.values().some((held) => held.has(id)));
      if (source && unknown.length > 0) await this.copy(source, unknown, [...before].slice(-2));
      const commands = [...added, ...before.difference(after)].map((id) => ({
        id,
        text: after.has(id) ? `update refs/${owner}/${id} ${id}` : `delete refs/${owner}/${id}`,
      }));
      for (const [format, group] of Map.groupBy(commands, ({ id }) => formatOf(id)))
        await this.run(
          format,
          ['update-ref', '--stdin'],
          group.map(({ text }) => text),
        );
      if (after.size > 0) refs.set(owner, after);
      else refs.delete(owner);
    });
  }

  release(owner: string): Promise<void> {
    return this.keep(owner, undefined, () => []);
  }

  /** Copies these objects and all that they reach. With no ref, they last only for the sweep's grace period. */
  copyIn(source: Git, ids: string[]): Promise<void> {
    return this.inOrder(() => this.copy(source, ids, []));
  }

  /**
   * Throws unless the store alone has all that these objects reach. What `committed` lacks is read in full and written
   * to a pack, which git also syncs to the disk.
   */
  verify(source: Git, ids: string[], committed: string): Promise<void> {
    return this.inOrder(async () => {
      const format = formatOf(committed);
      await this.copy(source, [...ids, committed], []);
      const pack = join(this.pathOf(format), 'objects/pack/pack');
      await this.run(
        format,
        ['pack-objects', '--revs', '--quiet', '--no-reuse-object', pack],
        [...ids, `^${committed}`],
      );
      await this.run(format, ['prune-packed', '--quiet']);
    });
  }

  get exists(): boolean {
    return this.formats().length > 0;
  }

  /**
   * The bytes on disk that each holder has. A holder is a list of the ids in owners' names. An object that several hold
   * counts for the first.
   */
  async measure(holders: Map<string, string[]>): Promise<Map<string, number>> {
    const byId = Map.groupBy(await this.inOrder(() => this.readRefs()), ([owner]) => owner.split('/')[1]);
    const holderOf = new Map<string, string>();
    for (const [holder, ids] of holders)
      for (const [, roots] of ids.flatMap((id) => byId.get(id) ?? []))
        for (const root of roots) if (!holderOf.has(root)) holderOf.set(root, holder);
    const sizes = new Map<string, number>();
    for (const [format, roots] of Map.groupBy(holderOf.keys(), formatOf))
      for (const [root, bytes] of await sizesByRoot(await this.gitIn(this.folder), this.pathOf(format), roots)) {
        const holder = holderOf.get(root) ?? '';
        sizes.set(holder, (sizes.get(holder) ?? 0) + bytes);
      }
    return sizes;
  }

  /** The paths that differ between two trees of the store. It needs no repository. */
  async changedPaths(from: string, to: string): Promise<string[]> {
    if (from === to) return [];
    const git = await this.gitIn(this.folder);
    return git.fields([`--git-dir=${this.pathOf(formatOf(to))}`, 'diff-tree', '-r', '-z', '--name-only', from, to]);
  }

  get isSweepDue(): boolean {
    const stats = statSync(this.lastSweepFile, { throwIfNoEntry: false });
    if (!stats && existsSync(this.folder)) writeFileSync(this.lastSweepFile, '');
    return stats !== undefined && Date.now() - stats.mtimeMs > SWEEP_EVERY_MS;
  }

  /** The listener is called before a sweep. It must forget any cached object that has no ref. */
  onSweep(listener: () => void): void {
    this.sweepListeners.push(listener);
  }

  /** Deletes the objects that nothing holds. */
  sweep(): Promise<void> {
    for (const listener of this.sweepListeners) listener();
    writeFileSync(this.lastSweepFile, '');
    return this.inOrder(async () => {
      // `prune` also works where a partial clone had no content to copy for some files.
      for (const args of [
        ['prune', `--expire=${GRACE}`],
        ['gc', '--quiet', `--prune=${GRACE}`],
      ])
        for (const format of this.formats()) await this.run(format, args);
    });
  }

  private get lastSweepFile(): string {
    return join(this.folder, 'last-sweep');
  }

  private pathOf(format: ObjectFormat): string {
    return join(this.folder, `${format}.git`);
  }

  private formats(): ObjectFormat[] {
    return FORMATS.filter((format) => existsSync(join(this.pathOf(format), 'objects/pack')));
  }

  private async run(format: ObjectFormat, args: string[], input: string[] = []): Promise<string[]> {
    const git = await this.gitIn(this.folder);
    return git.lines([`--git-dir=${this.pathOf(format)}`, ...args], { input: asLines(input) });
  }

  private async readRefs(): Promise<Map<string, Set<string>>> {
    if (this.refs) return this.refs;
    const refs = new Map<string, Set<string>>();
    for (const format of this.formats())
      for (const name of await this.run(format, ['for-each-ref', '--format=%(refname)'])) {
        const [, owner = '', id = ''] = /^refs\/(.+)\/(\w+)$/.exec(name) ?? [];
        refs.set(owner, (refs.get(owner) ?? new Set<string>()).add(id));
      }
    this.refs = refs;
    return refs;
  }

  /** The store is known to have all that the objects in `whole` reach, so those are not walked. */
  private async copy(source: Git, ids: string[], whole: string[]): Promise<void> {
    const format = formatOf(ids[0] ?? '');
    const known = whole.filter((id) => formatOf(id) === format).map((id) => `^${id}`);
    const flags = ['--objects', '--no-object-names', '--missing=allow-any', '--stdin'];
    const reached = await source.lines(['rev-list', ...flags], { input: asLines([...ids, ...known]) });
    const found = await this.run(format, ['cat-file', '--buffer', '--batch-check=%(objectname)'], reached);
    const lacking = found.flatMap((line) => /^(\w+) missing$/.exec(line)?.[1] ?? []);
    if (lacking.length === 0) return;
    const pack = join(this.pathOf(format), 'objects/pack/pack');
    await source.run(['pack-objects', '--quiet', '--window=0', pack], { input: asLines(lacking) });
  }
}
