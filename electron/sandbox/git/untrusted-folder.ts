// Reads and writes a folder that a sandbox can change at any moment. Linux only.
import {
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmdirSync,
  type Stats,
  unlinkSync,
} from 'node:fs';
import { basename, dirname } from 'node:path';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const MAX_TEXT_BYTES = 64_000_000;

/** A path through an open folder stays in that folder, whatever is renamed meanwhile. */
const pathOf = (descriptor: number): string => `/proc/self/fd/${descriptor}`;

const openFolder = (path: string): number => openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

/** What is missing, or is of the wrong kind, gives undefined. */
function ifThere<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP|ENXIO)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function closing<Result>(descriptor: number, use: (descriptor: number) => Result): Result {
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function removeTree(path: string): void {
  if (!lstatSync(path).isDirectory()) return unlinkSync(path);
  closing(openFolder(path), (folder) => {
    for (const name of readdirSync(pathOf(folder))) ifThere(() => removeTree(`${pathOf(folder)}/${name}`));
  });
  rmdirSync(path);
}

function makeFolder(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return;
  if (stats) unlinkSync(path);
  mkdirSync(path);
}

/** No link in it is ever followed, and no pipe is waited for. Names are paths from its root. */
export class UntrustedFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** `use` gets a path whose folders are safe, and must not follow its last part. Missing folders are made. */
  make<Result>(name: string, use: (path: string) => Result): Result {
    return this.inFolder(dirname(name), true, (folder) => use(`${folder}/${basename(name)}`));
  }

  /** As `make`, for what is there already. */
  at<Result>(name: string, use: (path: string) => Result): Result | undefined {
    return ifThere(() => this.inFolder(dirname(name), false, (folder) => use(`${folder}/${basename(name)}`)));
  }

  makeFolder(name: string): void {
    this.make(name, makeFolder);
  }

  stat(name: string): Stats | undefined {
    return this.at(name, (path) => lstatSync(path));
  }

  list(name: string): Dirent[] {
    return ifThere(() => this.inFolder(name, false, (folder) => readdirSync(folder, { withFileTypes: true }))) ?? [];
  }

  /** Opens a plain file. The caller closes it. */
  open(name: string): number | undefined {
    const file = this.at(name, (path) => openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    return file === undefined || fstatSync(file).isFile() ? file : void closeSync(file);
  }

  /** One character for each byte. */
  read(name: string, { from = 0, maxBytes = MAX_TEXT_BYTES } = {}): string | undefined {
    const file = this.open(name);
    if (file === undefined) return undefined;
    return closing(file, () => {
      const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(fstatSync(file).size - from, maxBytes)));
      return bytes.toString('latin1', 0, readSync(file, bytes, 0, bytes.length, from));
    });
  }

  remove(name: string): void {
    this.at(name, removeTree);
  }

  private inFolder<Result>(name: string, makes: boolean, use: (folder: string) => Result): Result {
    const enter = (folder: number, [next, ...rest]: string[]): Result => {
      if (next === undefined) return use(pathOf(folder));
      if (next === '..') throw new Error(`${name} is outside ${this.path}.`);
      const path = `${pathOf(folder)}/${next}`;
      if (makes) makeFolder(path);
      return closing(openFolder(path), (inner) => enter(inner, rest));
    };
    const parts = name.split('/').filter((part) => part !== '.' && part !== '');
    return closing(openSync(this.path, O_RDONLY | O_DIRECTORY), (root) => enter(root, parts));
  }
}

/** The start of a plain file that is no link, on any system. */
export function readSmallFile(path: string): string | undefined {
  const file = ifThere(() => openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (file === undefined) return undefined;
  const bytes = Buffer.alloc(4096);
  return closing(file, () => (fstatSync(file).isFile() ? bytes.toString('utf8', 0, readSync(file, bytes)) : undefined));
}
