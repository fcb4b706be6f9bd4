import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { launchApp } from '../rig/app.ts';
import { startDesktop } from '../rig/desktop.ts';
import { writeFiles } from '../rig/rig.ts';
import { appProcesses, inTurns, megabytesOf, percentile, withRig } from './measure.ts';

const FILES = 20_000;
const WORKTREES = 12;
const ROUNDS = 15;
const DIFF_LINES = 10_000;
/** Longer than the host gathers changes for, so that no round pays for the last. */
const QUIET_MS = 900;

const source = (count, word) =>
  Array.from({ length: count }, (_, at) => `export const value${at} = total(items, '${word}') * ${at};\n`).join('');

export function generate(rig) {
  const folder = join(rig.home, 'large');
  writeFiles(
    folder,
    Object.fromEntries(
      Array.from({ length: FILES }, (_, at) => [`src/${at % 20}/${at % 400}/file${at}.ts`, source(20, at)]),
    ),
  );
  for (const args of [['init'], ['add', '.'], ['-c', 'gc.auto=0', 'commit', '-qm', 'Start'], ['gc', '-q']])
    rig.git(folder, ...args);
  return folder;
}

/** A call to the host from the window, timed there. */
const timeCall = (page, name, input) =>
  page.evaluate(
    async (given) => {
      const start = performance.now();
      const { error } = await muster.call(...given);
      if (error) throw new Error(error.message);
      return performance.now() - start;
    },
    [name, input],
  );

export const measureRepository = () =>
  withRig(async (rig) => {
    await startDesktop(rig);
    const folder = generate(rig);
    await rig.muster('add', folder, '--trust');
    const agents = [];
    for (let count = 0; count < WORKTREES; count++) {
      agents.push(await rig.muster('start', `a${count}`, '--provider', 'shell', '--cwd', folder, '--worktree'));
      // The worst case: every pair has changed the same line.
      writeFiles(agents[count].cwd, { 'src/0/0/file0.ts': source(20, `agent ${count}`) });
    }
    await rig.muster('quit');
    const { page } = await launchApp(rig);
    await timeCall(page, 'radar.list', {});

    const [{ name: agent, cwd }] = agents;
    const status = async () => {
      const start = performance.now();
      await promisify(execFile)('git', ['status'], { cwd, env: rig.env });
      return performance.now() - start;
    };
    // Enter at an idle prompt waits for a checkpoint, as a message does.
    const checkpoint = () => timeCall(page, 'terminal.keys', { agent, text: '\r' });
    const radar = () => timeCall(page, 'radar.list', { agent });
    const times = [[], [], []];
    for (let round = 0; round <= ROUNDS + 1; round++)
      for (const [index, measure] of [status, checkpoint, radar].entries()) {
        await delay(QUIET_MS);
        writeFiles(cwd, { 'src/0/0/file0.ts': source(20, `edit ${round} ${index}`) });
        times[index].push(await measure());
      }
    // The first ones refresh the index.
    const [statusMs, checkpointMs, radarMs] = times.map((each) => percentile(each.slice(2), 0.5));
    return [
      { checkpoint: statusMs, radar: statusMs },
      { checkpoint: checkpointMs, radar: radarMs },
    ];
  });

/** The longest that the page's thread is held, from now on. Runs in the page. */
function watchTasks() {
  const { port1, port2 } = new MessageChannel();
  let last = performance.now();
  window.longestTask = 0;
  port1.onmessage = () => {
    window.longestTask = Math.max(longestTask, performance.now() - last);
    last = performance.now();
    setTimeout(() => port2.postMessage(0), 1);
  };
  port2.postMessage(0);
}

/** From a click on a changed file until its first lines are drawn. Runs in the page. */
async function diffTime() {
  const start = performance.now();
  document.querySelector('.changed-file').click();
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector('.diff .hljs-keyword'));
  return performance.now() - start;
}

const openDiff = (lines) =>
  withRig(async (rig) => {
    await startDesktop(rig);
    const folder = rig.repository('shop', { 'total.ts': source(lines / 2, 'old') });
    await rig.muster('add', folder, '--trust');
    const { cwd } = await rig.muster('start', 'a', '--provider', 'shell', '--cwd', folder, '--worktree');
    writeFiles(cwd, { 'total.ts': source(lines / 2, 'new') });
    await rig.muster('quit');
    // Each is the first review of a launch, which also loads the code.
    const review = async () => {
      const { app, page } = await launchApp(rig);
      await page.getByRole('listitem', { name: 'a', exact: true }).click();
      await page.locator('.changed-file').waitFor();
      await delay(1500);
      await page.evaluate(watchTasks);
      const time = await page.evaluate(diffTime);
      await delay(1000);
      const figures = {
        diffTask: await page.evaluate('longestTask'),
        diffTime: time,
        diffMemory: megabytesOf(appProcesses(rig)),
      };
      await app.close();
      return figures;
    };
    return (await inTurns([review]))[0];
  });

export const measureDiff = async () => [
  { ...(await openDiff(DIFF_LINES / 10)), diffTask: 100 },
  await openDiff(DIFF_LINES),
];
