// Uses a build of the release as a user would, until its home holds one of everything.
import { join } from 'node:path';
import { installBuild } from '../rig/install-build.ts';
import { createRig } from '../rig/rig.ts';
import { addEachKind, addFork, addMirror, addTeam, addWindowState } from './scenario-agents.ts';
import {
  addArchive,
  addCheckpoints,
  addConflict,
  addLanded,
  addRace,
  addReview,
  addSchedule,
} from './scenario-work.ts';
import { until, userOf } from './user.ts';

const SHOP_FILES = {
  'README.md': '# Shop\n',
  'list.txt': Array.from({ length: 30 }, (_, at) => `line ${at + 1}\n`).join(''),
  '.gitignore': '.env\n*.log\n',
  // Git then stores a CRLF file with other bytes than it has.
  '.gitattributes': '*.txt text\n',
  '.muster/workspace.yml': 'copy: [.env]\nsetup: echo ready > setup.log\ncheck: echo checked >> ~/checks.log\n',
};

/** The space `team`, made here as `desk`. The peer `laptop` is offline, and a post waits for the stopped server. */
async function addMesh(rig, user, { release, meshPort }) {
  await rig.muster('mesh', 'init', 'team', '--name', 'desk', '--listen', `127.0.0.1:${meshPort}`);
  await rig.muster('mesh', 'serve', '--background');
  const { file } = await rig.muster('mesh', 'invite', 'laptop', '--out', join(rig.home, 'laptop.muster.json'));
  await rig.muster('mesh', 'allow', 'laptop', 'send,answer', '--mode', 'edits');
  await rig.muster('mesh', 'ssh', 'laptop', 'me@laptop.invalid');

  const mesh = async () => (await user.call('mesh.status')).mesh;
  const laptop = await createRig();
  try {
    installBuild(laptop, release);
    await laptop.muster('mesh', 'join', file);
    await until(async () => (await mesh()).peers[0]?.isOnline);
    await laptop.muster('quit');
    await until(async () => !(await mesh()).peers[0].isOnline);
  } finally {
    laptop.dispose();
  }
  await rig.muster('mesh', 'serve', '--stop');
  await until(async () => !(await mesh()).isConnected);
  await rig.muster('post', 'machines', 'Sent while the server was down');
}

/** Leaves no host and no agent running. */
export async function playScenario(rig, { release, meshPort }) {
  const user = userOf(rig);
  installBuild(rig, release);
  rig.write('.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash'] } }));
  rig.shop = rig.repository('shop', SHOP_FILES);
  rig.write('shop/.env', 'COLOUR=green\n');
  rig.git(rig.home, 'init', '--bare', 'origin.git');
  rig.git(rig.shop, 'remote', 'add', 'origin', join(rig.home, 'origin.git'));
  rig.git(rig.shop, 'push', '-u', 'origin', 'main');
  await rig.muster('add', rig.shop, '--trust');

  const parts = [
    addEachKind,
    addFork,
    addMirror,
    addTeam,
    addCheckpoints,
    addReview,
    addArchive,
    addLanded,
    addConflict,
    addRace,
    addSchedule,
    addWindowState,
    addMesh,
  ];
  for (const add of parts) {
    console.log(`${add.name}…`);
    await add(rig, user, { release, meshPort });
  }
  await rig.muster('quit', '--stop-agents');
  if (rig.logs()) throw new Error(`The release logged errors:\n${rig.logs()}`);
}
