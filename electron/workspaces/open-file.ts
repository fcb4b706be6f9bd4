import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import which from 'which';
import { MusterError } from '../../shared/contract/errors';
import { commandWords } from '../../shared/format/command-line';
import { imageType } from '../../shared/util/files';
import { type Environment, spawnIsolated } from '../platform/spawn';

const MAX_PREVIEW_BYTES = 20_000_000;
const USUAL_EDITORS = ['code', 'cursor', 'codium', 'zed', 'subl'];
const LINE_FORMS: [RegExp, (path: string, line: number) => string[]][] = [
  [/^(code(-insiders)?|cursor|codium|windsurf)$/, (path, line) => ['--goto', `${path}:${line}`]],
  [/^(zed|zeditor|subl)$/, (path, line) => [`${path}:${line}`]],
  [/^(idea|webstorm|pycharm|goland|clion|rider|kate|mate)(\.sh)?$/, (path, line) => ['--line', `${line}`, path]],
  [/^([gmn]?vim|emacs(client)?|gedit)$/, (path, line) => [`+${line}`, path]],
];

async function sizeOfFile(path: string): Promise<number> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) throw new MusterError('not-found', `The file ${path} is not there.`);
  return found.size;
}

export async function previewImage(path: string): Promise<string> {
  const type = imageType(path);
  if (!type || (await sizeOfFile(path)) > MAX_PREVIEW_BYTES)
    throw new MusterError('unsupported', `${path} is no image of at most 20 MB.`);
  return `data:${type};base64,${await readFile(path, 'base64')}`;
}

/** The arguments that open a file at a line. An editor that is not known gets the file alone. */
export function editorArguments([name, ...args]: string[], path: string, line = 1): string[] {
  const filled = args.map((arg) => arg.replace(/\{(file|line)\}/g, (_, what) => (what === 'file' ? path : `${line}`)));
  if (args.some((arg) => arg.includes('{file}'))) return filled;
  const form = LINE_FORMS.find(([names]) => names.test(basename(name ?? '')))?.[1];
  return [...filled, ...(form && line > 1 ? form(path, line) : [path])];
}

export async function openInEditor(
  path: string,
  line: number | undefined,
  chosen: string,
  env: Environment,
): Promise<void> {
  await sizeOfFile(path);
  if (imageType(path) || /\.pdf$/i.test(path)) throw new MusterError('unsupported', `${path} is no text.`);
  const editor = chosen || USUAL_EDITORS.find((name) => which.sync(name, { path: env.PATH, nothrow: true }));
  if (!editor) throw new MusterError('unsupported', 'No editor is set; choose one in Settings.');
  const [name, ...args] = commandWords(editor);
  const program = await which(name, { path: env.PATH, nothrow: true });
  if (!program) throw new MusterError('not-installed', `The editor ${name} was not found; change it in Settings.`);
  spawnIsolated(program, editorArguments([name, ...args], path, line), { env, cwd: dirname(path), stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}

/** The first of the folders that has such a file. */
export async function findFile(path: string, folders: string[]): Promise<string | undefined> {
  for (const folder of folders)
    if ((await stat(resolve(folder, path)).catch(() => undefined))?.isFile()) return resolve(folder, path);
  return undefined;
}
