// Muster's own copies of node_modules, in `installs/WORKSPACE/KEY/`. They are a cache, and may be deleted at any time.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, rename, stat, statfs, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../../platform/lines';
import { privateFolder } from '../../../platform/paths';
import { realPathOf } from '../../../platform/real-paths';
import type { Environment } from '../../../platform/spawn';
import type { Trash } from '../../../platform/trash';
import { copyInstalled, type Install, markAsInstalled } from './node-modules';

const LIMITS = { bytes: 5e9, perWorkspace: 3, unusedMs: 14 * 86_400_000, freeBytes: 2e9 };
/** Its modification time is when the copy was last used. */
const ENTRY = 'entry.json';
/** Copies that are under way. */
const PARTIAL = 'partial';

const installSchema = z.object({
  folders: z.array(z.string()),
  bytes: z.number(),
  packages: z.array(z.string()),
  hasOwn: z.boolean(),
});
/** It has an install for each step of the command, or null for one that cannot be copied. */
const entrySchema = z.object({ id: z.string(), installs: z.array(installSchema.nullable()) });
type Entry = z.infer<typeof entrySchema>;

const bytesOf = (installs: Entry['installs']): number => installs.reduce((sum, each) => sum + (each?.bytes ?? 0), 0);
const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

async function readEntry(folder: string): Promise<Entry | undefined> {
  return entrySchema.safeParse(parseJson(await readFile(join(folder, ENTRY), 'utf8').catch(() => ''))).data;
}

/** Each node_modules folder, with its name in the saved copy. */
const foldersOf = (installs: Entry['installs'], projects: string[]): { name: string; path: string }[] =>
  installs.flatMap((install, step) =>
    (install?.folders ?? []).map((folder, at) => ({ name: `${step}-${at}`, path: join(projects[step] ?? '', folder) })),
  );

interface Deps {
  home: string;
  trash: Trash;
  env(): Promise<Environment>;
  workspaceIds(): string[];
}

export class SavedInstalls {
  private readonly deps: Deps;
  private readonly root: string;

  constructor(deps: Deps) {
    this.deps = deps;
    this.root = join(deps.home, 'installs');
    deps.trash.discard(join(this.root, PARTIAL));
  }

  folderOf(workspaceId: string): string {
    return join(this.root, workspaceId);
  }

  has(workspaceId: string, key: string): boolean {
    return existsSync(join(this.folderOf(workspaceId), key, ENTRY));
  }

  /** `projects` has the folder of each install. */
  async save(workspaceId: string, key: string, installs: (Install | null)[], projects: string[]): Promise<void> {
    const bytes = bytesOf(installs);
    const { bavail, bsize } = await statfs(privateFolder(this.root));
    if (bytes > LIMITS.bytes || bavail * bsize - bytes < LIMITS.freeBytes) return;
    const env = await this.deps.env();
    await this.withPartial(async (partial) => {
      for (const { name, path } of foldersOf(installs, projects))
        if (!(await copyInstalled(path, join(partial, name), env))) return;
      await writeFile(join(partial, ENTRY), JSON.stringify({ id: randomUUID(), installs }));
      await mkdir(this.folderOf(workspaceId), { recursive: true });
      if (!this.has(workspaceId, key)) await rename(partial, join(this.folderOf(workspaceId), key));
    });
    await this.prune();
  }

  /** Copies what is saved into the projects, and returns it. No folder appears there before all are whole. */
  async restore(workspaceId: string, key: string, projects: string[]): Promise<Entry['installs'] | undefined> {
    const saved = join(this.folderOf(workspaceId), key);
    const entry = await readEntry(saved);
    if (!entry) return undefined;
    const folders = foldersOf(entry.installs, projects);
    // An agent's tree can have a link where a project was.
    for (const { path } of folders)
      if (realPathOf(path) !== path || !existsSync(dirname(path)) || (await lstat(path).catch(() => undefined)))
        return undefined;
    await utimes(join(saved, ENTRY), new Date(), new Date());
    const env = await this.deps.env();
    return this.withPartial(async (partial) => {
      for (const { name } of folders)
        if (!(await copyInstalled(join(saved, name), join(partial, name), env))) return undefined;
      // A clean-up moves the entry away before it deletes any file.
      if ((await readEntry(saved))?.id !== entry.id) return undefined;
      for (const { name, path } of folders) await rename(join(partial, name), path);
      for (const [step, project] of projects.entries()) if (entry.installs[step]) await markAsInstalled(project);
      return entry.installs;
    });
  }

  /** Keeps the most recently used within the limits, and nothing of a workspace that has been removed. */
  async prune(): Promise<void> {
    const { trash, workspaceIds } = this.deps;
    const found: { workspaceId: string; folder: string; bytes: number; usedAt: number }[] = [];
    for (const workspaceId of (await namesIn(this.root)).filter((name) => name !== PARTIAL)) {
      if (!workspaceIds().includes(workspaceId)) trash.discard(this.folderOf(workspaceId));
      for (const key of await namesIn(this.folderOf(workspaceId))) {
        const folder = join(this.folderOf(workspaceId), key);
        const [entry, stats] = await Promise.all([readEntry(folder), stat(join(folder, ENTRY)).catch(() => undefined)]);
        found.push({
          workspaceId,
          folder,
          bytes: bytesOf(entry?.installs ?? []),
          usedAt: (entry && stats?.mtimeMs) ?? 0,
        });
      }
    }
    const kept: typeof found = [];
    for (const each of found.sort((a, b) => b.usedAt - a.usedAt)) {
      const fits =
        Date.now() - each.usedAt < LIMITS.unusedMs &&
        kept.filter(({ workspaceId }) => workspaceId === each.workspaceId).length < LIMITS.perWorkspace &&
        kept.reduce((sum, { bytes }) => sum + bytes, each.bytes) <= LIMITS.bytes;
      if (fits) kept.push(each);
      else trash.discard(each.folder);
    }
  }

  private async withPartial<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = join(this.root, PARTIAL, randomUUID());
    return use(folder).finally(() => this.deps.trash.discard(folder));
  }
}
