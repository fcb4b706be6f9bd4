// `npm run pin-release [-- FOLDER]` makes home.tar.gz with a build of the released commit.
// FOLDER is a built checkout of that commit. Without it, one is cloned and built, and deleted afterwards.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { reservePort } from '../../electron/platform/ports.ts';
import { checkout, createRig } from '../rig/rig.ts';
import { ACCOUNT_ENV } from './fixture.ts';
import { packHome } from './pack.ts';
import { playScenario } from './scenario.ts';

const RELEASED_COMMIT = '2fe72d9';

const run = (cwd, file, ...args) => execFileSync(file, args, { cwd, stdio: 'inherit' });
const git = (cwd, ...args) => execFileSync('git', ['--no-optional-locks', ...args], { cwd, encoding: 'utf8' });

function buildRelease() {
  const folder = realpathSync(mkdtempSync('/var/tmp/muster-release-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  git(checkout, 'clone', '--quiet', '--shared', '--no-checkout', checkout, folder);
  git(folder, 'checkout', '--quiet', '--detach', RELEASED_COMMIT);
  run(folder, 'npm', 'run', '--silent', 'build', '--', '--no-fetch');
  return folder;
}

function requireRelease(folder) {
  if (!git(folder, 'rev-parse', 'HEAD').startsWith(RELEASED_COMMIT) || git(folder, 'status', '--porcelain'))
    throw new Error(`${folder} is not a clean checkout of ${RELEASED_COMMIT}.`);
  if (!existsSync(join(folder, 'out/main/cli.js'))) throw new Error(`Run \`npm run build\` in ${folder} first.`);
  return folder;
}

const [given] = process.argv.slice(2);
const release = given ? requireRelease(realpathSync(resolve(process.env.INIT_CWD ?? '', given))) : buildRelease();

const rig = await createRig({ env: ACCOUNT_ENV });
process.on('exit', rig.dispose).on('SIGINT', () => process.exit(130));
const options = { release, meshPort: await reservePort() };
await playScenario(rig, options);
packHome(rig, options);
process.exit();
