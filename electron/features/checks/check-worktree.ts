// What is stored of a check worktree, and how one is made ready for the next check.
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { z } from 'zod';
import type { Job } from '../../../shared/contract/jobs/schemas';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import type { CheckoutTarget, CleanCheckout } from '../../git/clean-checkout';
import { changedEntries } from '../../git/diff';
import { dependencyFiles } from '../../git/lockfiles';
import type { Repository } from '../../git/repository';
import { listTree, type TreeEntry } from '../../git/trees';
import { JobError, type JobSpec } from '../../jobs/jobs';
import { isChangedSince } from '../../platform/changed-since';
import { digest } from '../../platform/digest';
import { parseJson } from '../../platform/lines';
import { copyFiles, matchFiles } from '../../workspaces/copy-files';
import type { Installs } from '../worktrees/installs/installs';

/** This is a stored format: add to it, or migrate. */
export const checkWorktreeSchema = z.object({
  workspaceId: z.string(),
  path: z.string(),
  /** The workspace's folder inside it. */
  folder: z.string(),
  /** The user's checkout that it was last used for. */
  source: z.string().optional(),
  /** That checkout's common git folder. */
  commonDir: z.string().optional(),
  port: z.number(),
  /** A digest of what it was last set up for, and the untracked paths that setup made. Absent until a setup has passed. */
  setup: z.object({ key: z.string(), made: z.array(z.string()), at: z.number() }).optional(),
  /** A setup has started in it since its last teardown. */
  isUp: z.boolean().optional(),
});
export type CheckWorktree = z.infer<typeof checkWorktreeSchema>;

export type CheckJobSpec = Pick<JobSpec, 'kind' | 'command'> &
  Partial<Omit<JobSpec, 'sandbox'>> & {
    /** What its sandbox must show besides the user's checkout. */
    readable?: string[];
    /** The one that `checkKey` was made with. */
    sandboxKey?: string;
  };

/** A check worktree while one caller has it. */
export interface CheckSession {
  checkout: CleanCheckout;
  source: Repository;
  /** The workspace's folder inside it. */
  folder: string;
  file: SetupFile;
  /** Differs whenever what its jobs can reach does. */
  sandboxKey: string;
  /** Runs a job to its end in a sandbox, by default in `folder`. */
  run(spec: CheckJobSpec): Promise<Job>;
}

const lastListed = new WeakMap<Repository, { tree: string; files: TreeEntry[] }>();

/** Listing a large tree takes longer than comparing it with the last one. */
async function dependenciesOf(source: Repository, tree: string): Promise<TreeEntry[]> {
  const { storeGit: git } = source;
  const last = lastListed.get(source);
  const changed = last && (await changedEntries(git, last.tree, tree).catch(() => undefined));
  const isSame = last && changed && dependencyFiles(changed).length === 0;
  const files = isSame ? last.files : dependencyFiles([...(await listTree(git, tree)).values()]);
  lastListed.set(source, { tree, files });
  return files;
}

/** The file that lists every file that setup made. */
export const manifestOf = ({ path }: CheckWorktree): string => `${path}.files`;

/**
 * Checks `target` out, and deletes what an earlier check left behind, ignored or not. What setup made stays until a
 * lockfile, the command or what the sandbox allows changes.
 */
export async function prepare(
  record: CheckWorktree,
  { checkout, source, file, sandboxKey, run }: CheckSession,
  target: CheckoutTarget,
  installs: Installs,
  save: (record: CheckWorktree) => void,
): Promise<void> {
  const dependencies = file.setup ? await dependenciesOf(source, target.tree) : [];
  const key = digest([file.setup, file.copy, dependencies, sandboxKey]);
  const from = join(source.userFolder, relative(record.path, record.folder));
  const copied = await matchFiles(file.copy, from);
  const copy = async (): Promise<void> => {
    await mkdir(record.folder, { recursive: true });
    await copyFiles(copied, from, record.folder);
    // A hook's `git add -A` must not stage them.
    await checkout.ignore(copied.map((path) => relative(record.path, join(record.folder, path))));
  };
  if (record.setup?.key === key) {
    await checkout.reset(target, record.setup.made);
    // With a teardown, setup has started a service, which may be writing its data in setup's folders.
    if (!file.setup || file.teardown || (await resetToManifest(record, checkout))) {
      await deleteOutdatedCopies(record, checkout, from, copied);
      return copy();
    }
  }
  if (record.isUp && file.teardown && existsSync(record.folder))
    await run({ kind: 'teardown', command: file.teardown });
  const started = { ...record, setup: undefined, isUp: file.setup !== undefined || file.teardown !== undefined };
  save(started);
  await checkout.reset(target, []);
  await copy();
  if (!file.setup) return save({ ...started, setup: { key, made: [], at: Date.now() } });
  const { workspaceId, path: root, folder } = record;
  const command = file.setup;
  const job = await installs.reuse({ workspaceId, source, root, folder, tree: target.tree, command }, (argv) =>
    run({ kind: 'setup', command, argv }),
  );
  if (job.state !== 'passed') throw new JobError('script-failed', job);
  const made = await checkout.untracked();
  await writeFile(manifestOf(record), JSON.stringify(await checkout.untrackedFiles()));
  save({ ...started, setup: { key, made, at: Date.now() } });
  // Setup may have rewritten tracked files.
  await checkout.reset(target, made);
  await copy();
}

/** Deletes the files that checks have added to setup's folders. Returns false if setup must run again. */
async function resetToManifest(record: CheckWorktree, checkout: CleanCheckout): Promise<boolean> {
  const json = await readFile(manifestOf(record), 'utf8').catch(() => '');
  const { data: manifest } = z.array(z.string()).safeParse(parseJson(json));
  if (!manifest) return false;
  const [made, present] = [new Set(manifest), new Set(await checkout.untrackedFiles())];
  await checkout.discard([...present.difference(made)]);
  return [...made.difference(present)].every((path) => existsSync(join(checkout.root, path)));
}

/** A copy is outdated if it or its original has changed since setup. Until then, setup's own edits to it stay. */
async function deleteOutdatedCopies(
  { folder, setup }: CheckWorktree,
  checkout: CleanCheckout,
  from: string,
  copied: string[],
): Promise<void> {
  const since = (setup?.at ?? 0) + 1;
  for (const path of copied) {
    const copy = join(folder, path);
    if (existsSync(copy) && ((await isChangedSince(join(from, path), since)) || (await isChangedSince(copy, since))))
      await checkout.discard([relative(checkout.root, copy)]);
  }
}
