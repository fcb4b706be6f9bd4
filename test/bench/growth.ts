// Work at its usual size and at ten times that.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { launchApp } from '../rig/app.ts';
import { startDesktop } from '../rig/desktop.ts';
import { traceGit } from '../rig/git-trace.ts';
import { readProc, running, writeFiles } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';
import { muster } from './designs.ts';
import { cpuMsOf, inTurns, megabytesOf, sum, withHost, withRig } from './measure.ts';
import { untilQuiet } from './quiet.ts';
import { colouredLines, withTerminal } from './terminals.ts';

const PAUSE_LIMIT_MS = 100;
const FILE_BYTES = 9000;
/** Longer than the host gathers changes for. */
const QUIET_MS = 1500;

/** Many small files in nested folders, as a package manager leaves them. */
function install(folder, megabytes) {
  const bytes = Buffer.alloc(FILE_BYTES, 'x');
  for (let at = 0; at < (megabytes * 1e6) / FILE_BYTES; at++) {
    const parent = join(folder, `node_modules/package-${Math.floor(at / 100)}/lib/${Math.floor(at / 10) % 10}`);
    if (at % 10 === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `${at}.js`), bytes);
  }
}

/** The longest that the host takes to answer a small call during `work`, and the CPU time of its own process. */
async function watchHost(pid, call, work) {
  const before = cpuMsOf([pid]);
  let isDone = false;
  let pause = 0;
  const working = work().finally(() => {
    isDone = true;
  });
  while (!isDone) {
    const start = performance.now();
    await call('workspace.list');
    pause = Math.max(pause, performance.now() - start);
    await delay(20);
  }
  await working;
  return { pause, cpu: cpuMsOf([pid]) - before };
}

/** Runs `measure` in the app, on a stopped agent whose setup has installed 90 MB, and then on one with 900 MB. */
const withInstalls = (measure) =>
  withRig(async (rig) => {
    await startDesktop(rig);
    const { app } = await launchApp(rig);
    const call = callerOf(rig);
    const figures = [];
    for (const megabytes of [90, 900]) {
      const files = { '.gitignore': 'node_modules/\n', '.muster/workspace.yml': 'setup: mv ~/node_modules .\n' };
      const shop = rig.repository(`shop-${megabytes}`, files);
      install(rig.home, megabytes);
      const { id: workspaceId } = await call('workspace.add', { path: shop, trust: true });
      const { id: agent } = await call('agent.start', { provider: 'shell', cwd: shop, worktree: {} });
      await call('agent.wait', { agent, until: ['idle'] });
      await call('agent.stop', { agent });
      await delay(QUIET_MS);
      const watch = (work) => watchHost(app.process().pid, call, work);
      figures.push(await measure({ rig, call, workspaceId, agent, megabytes, watch }));
    }
    return figures;
  });

export async function measureRemoval() {
  const [usual, large] = await withInstalls(async ({ rig, call, agent, watch }) => {
    const start = performance.now();
    let time: number;
    const { pause } = await watch(async () => {
      await call('agent.remove', { agent, confirmed: true });
      time = performance.now() - start;
      const trash = join(rig.env.MUSTER_HOME, 'trash');
      while (existsSync(trash) && readdirSync(trash).length > 0) await delay(50);
    });
    return { pause, time };
  });
  return [
    { removalPause: PAUSE_LIMIT_MS, removalTime: usual.time },
    { removalPause: large.pause, removalTime: large.time },
  ];
}

export async function measureDisk() {
  const [usual, large] = await withInstalls(({ call, workspaceId, megabytes, watch }) =>
    watch(async () => {
      const [{ bytes }] = await call('disk.usage', { workspaceId });
      if (bytes < megabytes * 1e6) throw new Error(`Only ${bytes} bytes were counted.`);
    }),
  );
  return [
    { diskPause: PAUSE_LIMIT_MS, diskCpu: usual.cpu },
    { diskPause: large.pause, diskCpu: large.cpu },
  ];
}

/** With the children that have ended. */
const treeCpuMsOf = (pid) => sum(readProc(pid, 'stat').split(') ').at(-1).split(' ').slice(11, 15).map(Number)) * 10;

const source = (word) =>
  Array.from({ length: 40 }, (_, at) => `export const ${at === 20 ? word : 'value'}${at} = 1;\n`).join('');

/** Gives `measure` two kinds of round of the radar. Each changes every worktree first, and returns what it cost. */
const withWorktrees = (count, measure) =>
  withHost(async (rig, call) => {
    const paths = Array.from({ length: 1000 }, (_, at) => `src/${at % 20}/file${at}.ts`);
    const shop = rig.repository('shop', Object.fromEntries(paths.map((path) => [path, source(path)])));
    await call('workspace.add', { path: shop, trust: true });
    const folders = [];
    for (let at = 0; at < count; at++) {
      const { id, cwd } = await call('agent.start', { provider: 'shell', cwd: shop, worktree: {} });
      await call('agent.wait', { agent: id, until: ['idle'] });
      folders.push(cwd);
    }
    const [pid] = running(rig, 'host.js');
    const takeCommands = traceGit(rig);
    let edits = 0;
    const round = async (pathsOf, conflicts) => {
      for (const [at, cwd] of folders.entries())
        writeFiles(cwd, Object.fromEntries(pathsOf(at).map((path) => [path, source(`edit${edits++}_`)])));
      takeCommands();
      let mostAtOnce = 0;
      const sampling = setInterval(() => {
        mostAtOnce = Math.max(mostAtOnce, readProc(pid, `task/${pid}/children`).split(' ').length - 1);
      }, 5);
      const before = treeCpuMsOf(pid);
      const findings = await call('radar.list').finally(() => clearInterval(sampling));
      if (findings.length !== conflicts)
        throw new Error(`The radar found ${findings.length} of ${conflicts} conflicts.`);
      const cpu = treeCpuMsOf(pid) - before;
      return { cpu, starts: takeCommands().length, mostAtOnce };
    };
    const neighbours = () => round((at) => [paths[at], paths[(at + 1) % count], paths[100 + at]], count);
    const everyone = () => round(() => [paths[999]], (count * (count - 1)) / 2);
    await delay(QUIET_MS);
    await neighbours();
    return measure({ neighbours, everyone });
  });

export const measureRadar = () =>
  withWorktrees(5, (few) =>
    withWorktrees(50, async (many) => {
      const some = await inTurns([few.neighbours, many.neighbours], 3);
      const all = await inTurns([few.everyone, many.everyone]);
      return all.map(({ cpu, starts, mostAtOnce }, at) => ({
        radarCpu: some[at].cpu,
        radarWorstCpu: cpu,
        radarStarts: starts,
        radarAtOnce: mostAtOnce,
      }));
    }),
  );

const LINES = 12_000;

/** The keeper's memory at its highest while hidden terminals fill together, and once they are quiet. */
const fill = (count) =>
  withTerminal(muster, 'printf ready; cat', async ({ rig, p95, addHidden }) => {
    rig.write('lines', colouredLines(LINES));
    const agents = [];
    for (let at = 0; at < count; at++)
      agents.push(await addHidden('until [ -e ~/go ]; do sleep 0.2; done; cat ~/lines; cat'));
    const keeper = running(rig, 'keeper.js');
    let peak = 0;
    const sampling = setInterval(() => {
      peak = Math.max(peak, megabytesOf(keeper));
    }, 100);
    rig.write('go', '');
    const echo = await p95(4000);
    await untilQuiet(rig);
    clearInterval(sampling);
    const settled = megabytesOf(keeper);
    for (const { id } of agents) {
      const { text } = await callerOf(rig)('terminal.screen', { agent: id, scrollback: true });
      const numbers = text.split('\n').map((line) => Number.parseInt(line, 10));
      if (numbers.length < 10_000 || !numbers.toReversed().every((number, at) => number === LINES - 1 - at))
        throw new Error('A terminal has lost output.');
    }
    return { peak, settled, echo };
  });

export async function measureFill() {
  const [usual, many] = [await fill(4), await fill(38)];
  return [
    { fillFew: usual.settled, fillMany: many.settled, fillEcho: usual.echo },
    { fillFew: usual.peak, fillMany: many.peak, fillEcho: many.echo },
  ];
}
