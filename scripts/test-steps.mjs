// What runs before the tests: the static checks, the build and packaging.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './setup/run.mjs';

const SOURCES = [
  '{electron,renderer,shared,resources,scripts}/**',
  '{package,package-lock,tsconfig.base}.json',
  'electron.vite.config.ts',
  'electron-builder.yml',
];

/** Resolves to whether the npm script passed. Its output comes in one piece, because others run beside it. */
export function runScript(...script) {
  const child = spawn('npm', ['run', '--silent', ...script], { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => output.push(chunk));
  return new Promise((resolve) =>
    child.once('close', (status) => {
      if (status !== 0) console.error(Buffer.concat(output).toString());
      console.log(`npm run ${script.join(' ')} ${status === 0 ? 'passed' : 'failed'}.`);
      resolve(status === 0);
    }),
  );
}

function hashSources() {
  const hash = createHash('sha256');
  const files = globSync(SOURCES, { cwd: root }).filter((path) => statSync(join(root, path)).isFile());
  for (const path of files.sort()) hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  return hash.digest('hex');
}

/** Runs an npm script, unless the file that matches `output` was made by it from the present sources. */
async function runIfChanged(output, ...script) {
  const stampFile = join(root, 'node_modules/.cache/test-steps', script[0]);
  const sources = hashSources();
  const stamp = () =>
    [sources, ...globSync(output, { cwd: root }).map((path) => statSync(join(root, path)).mtimeMs)].join();
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp()) return true;
  if (!(await runScript(...script))) return false;
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, stamp());
  return true;
}

/** The build writes this file last. */
export const build = () => runIfChanged('out/runtimes.json', 'build');

export const buildArchive = async () =>
  (await build()) && runIfChanged('dist/muster-*.tar.gz', 'package', '--ignore-scripts', 'tar.gz');
