// Finds the files that a check command runs, such as its scripts and their settings.
import { posix } from 'node:path';
import { bytesOf } from '../../../git/diff';
import type { Git } from '../../../git/run';
import { HUGE_BYTES } from '../flags/change';
import { scriptsIn, scriptsReached } from './manifests';

const MAX_SCRIPTS = 10;
/** The file that a command runs or loads. One that is merely an argument may be the source, as in `eslint index.js`. */
const RUN_FILE =
  /(?:^|[;&|(]\s*|\b(?:node|tsx|bun|python[\d.]*|ruby|perl|bash|sh|source)\s+(?:-\S+\s+)*|\s(?:-c|-r|--config|--require|--import|--test-reporter)[= ])([\w./-]*[./][\w./-]*\w)/gm;
const PYTHON_MODULE = /\s-m\s+([\w.]+)/g;
const QUOTED_SETTINGS = /["']([\w./-]*(?:lint|config|rc|ignore)[\w.-]*\.(?:json|ya?ml|toml|ini|cfg))["']/g;

const found = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = '']) => name);

export interface Runner {
  /** The check, and the scripts that it is known to run. */
  commands: string[];
  runs(path: string): boolean;
}

/** `folder` is where the check runs, from the top of the repository. */
export async function readRunner(git: Git, base: string, folder: string, check: string): Promise<Runner> {
  const inFolder = (path: string): string => posix.join(folder, path);
  const read = async (path: string): Promise<string> =>
    (await bytesOf(git, base, path, HUGE_BYTES).catch(() => undefined)) ?? '';
  const commands = [
    check,
    ...(/\bmake\b/.test(check) ? [(await read(inFolder('Makefile'))).replace(/^\t[@-]?/gm, '')] : []),
  ];
  const scripts = scriptsIn(await read(inFolder('package.json')));
  const files = new Set<string>();
  for (let known = 0; known < commands.length && files.size < MAX_SCRIPTS; ) {
    known = commands.length;
    for (const name of scriptsReached(commands, scripts))
      if (scripts[name] && !commands.includes(scripts[name])) commands.push(scripts[name]);
    const named = new Set(commands.flatMap((command) => found(command, RUN_FILE)).map(inFolder));
    for (const path of [...named.difference(files)].slice(0, MAX_SCRIPTS)) {
      const text = await read(path);
      files.add(path);
      if (path.endsWith('.sh') || /^#!.*sh\b/.test(text)) commands.push(text);
      for (const name of found(text, QUOTED_SETTINGS)) files.add(inFolder(name)).add(posix.join(path, '..', name));
    }
  }
  // A file with the name of such a module would be run in its place.
  const modules = commands
    .flatMap((command) => found(command, PYTHON_MODULE))
    .map((name) => inFolder(name.replaceAll('.', '/')));
  return {
    commands,
    runs: (path) =>
      files.has(path) ||
      modules.some((name) => path === `${name}.py` || path === `${name}/__main__.py` || path === `${name}/__init__.py`),
  };
}
