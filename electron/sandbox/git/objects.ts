// Brings a view's objects into the repository as a fetch would: git names each by its content, and checks it.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, linkSync, lstatSync, mkdirSync, unlinkSync } from 'node:fs';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { namesIn } from '../../platform/file-tail';
import { pacer } from '../../platform/pacer';
import { outsideGit } from './outside-git';
import type { GitView } from './places';

/** As git's `transfer.unpackLimit`: fewer objects are not worth a pack of their own. */
const UNPACK_LIMIT = 100;
const OBJECT_FILE = /^([\da-f]{2}\/[\da-f]{38,62}|pack\/pack-[\da-f]+\.(pack|idx))$/;

/** Git would follow a link in the view's object folder. So it reads another, with hard links to the plain files. */
async function linkObjects({ inside }: GitView, links: string): Promise<void> {
  const pace = pacer();
  for (const { name: folder } of inside.list('objects')) {
    const known = new Set(namesIn(join(links, folder)));
    for (const { name } of inside.list(`objects/${folder}`)) {
      if (known.has(name) || !OBJECT_FILE.test(`${folder}/${name}`)) continue;
      const link = join(links, folder, name);
      mkdirSync(dirname(link), { recursive: true });
      inside.at(`objects/${folder}/${name}`, (path) => linkSync(path, link));
      if (lstatSync(link, { throwIfNoEntry: false })?.isFile() === false) unlinkSync(link);
      await pace();
    }
  }
}

async function transfer(view: GitView, links: string, ids: string): Promise<void> {
  const path = view.scratch('incoming.pack');
  const [writing, reading] = [await open(path, 'w'), await open(path, 'r')];
  try {
    const pack = ['pack-objects', '--quiet', '--local', '--stdout', '--window=0'];
    await outsideGit(view, pack, { input: ids, output: writing.fd, env: { GIT_OBJECT_DIRECTORY: links } });
    const count = (await reading.read(Buffer.alloc(4), 0, 4, 8)).buffer.readUInt32BE();
    // Muster takes only loose objects from a check worktree.
    const store = count < UNPACK_LIMIT || view.isStandalone ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
    await outsideGit(view, [...store, '--strict'], { input: reading.fd });
  } finally {
    await Promise.all([writing.close(), reading.close(), rm(path)]);
  }
}

/** A file of Git LFS is named by its SHA-256. */
async function importLargeFiles(view: GitView): Promise<void> {
  const { inside, commonDir } = view;
  const within = (folders: string[]): string[] =>
    folders.flatMap((folder) => inside.list(folder).map(({ name }) => `${folder}/${name}`));
  for (const name of within(within(within(['lfs/objects'])))) {
    const id = /^lfs\/objects\/(\w\w)\/(\w\w)\/(\1\2[\da-f]{60})$/.exec(name)?.[3];
    const fd = id && !existsSync(join(commonDir, name)) ? inside.open(name) : undefined;
    if (fd === undefined) continue;
    const copy = join(commonDir, 'lfs/tmp', `sandbox-${view.id}`);
    const hash = createHash('sha256');
    mkdirSync(dirname(copy), { recursive: true });
    const source = createReadStream('', { fd }).on('data', (chunk) => hash.update(chunk));
    await pipeline(source, createWriteStream(copy, { flush: true }));
    if (hash.digest('hex') === id) {
      await mkdir(dirname(join(commonDir, name)), { recursive: true });
      await rename(copy, join(commonDir, name));
    } else {
      await rm(copy);
      inside.remove(name);
    }
  }
}

/** Throws unless the repository then has all that these commits and the index at `index` need. */
export async function importObjects(view: GitView, commits: string[], index: string | undefined): Promise<void> {
  const input = [...new Set(commits)].map((id) => `${id}^{commit}\n`).join('');
  const roots = ['--single-worktree', ...(index ? ['--indexed-objects'] : []), '--stdin', '--not', '--all'];
  const walk = (flags: string[], env = {}): Promise<string> =>
    outsideGit(view, ['rev-list', '--objects', ...flags, ...roots], {
      input,
      env: { ...env, ...(index && { GIT_INDEX_FILE: index }) },
    });
  const requireWhole = (): Promise<string> => walk(['--quiet', '--missing=allow-promisor']);
  await importLargeFiles(view);
  await requireWhole().catch(async () => {
    const links = view.scratch('objects');
    try {
      await mkdir(join(links, 'info'), { recursive: true });
      await writeFile(join(links, 'info/alternates'), `${join(view.commonDir, 'objects')}\n`);
      await linkObjects(view, links);
      const ids = await walk(['--no-object-names', '--missing=allow-any'], { GIT_OBJECT_DIRECTORY: links });
      await transfer(view, links, ids);
      await requireWhole();
    } catch (error) {
      // The sandbox may replace the file that was bad.
      await rm(links, { recursive: true, force: true });
      throw error;
    }
  });
}
