import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { builtElectron } from '../rig/app.ts';
import { startDesktop } from '../rig/desktop.ts';
import { callerOf } from '../rig/socket.ts';
import { muster, plain } from './designs.ts';
import { appProcesses, inTurns, megabytesOf, withRig } from './measure.ts';
import { storeRows } from './rows.ts';

const LAUNCHES = 11;
/** A launch is over well before this. */
const SETTLE_MS = 1500;

async function launched(rig, args, look) {
  await delay(500);
  const startedAt = performance.timeOrigin + performance.now();
  const app = spawn(builtElectron(), args, { env: rig.env, stdio: ['ignore', 'ignore', 'pipe'] });
  const figures = await look(app, startedAt);
  app.kill();
  await once(app, 'exit');
  return figures;
}

/** From the process's start until the page's first paint, which has the text. The page is asked only afterwards. */
const toFirstPaint = (rig, design, text) =>
  launched(rig, [...design.args, '--remote-debugging-port=0'], async (app, startedAt) => {
    let told = '';
    app.stderr.on('data', (chunk) => {
      told += chunk;
    });
    await delay(SETTLE_MS);
    const memory = megabytesOf(appProcesses(rig));
    const browser = await chromium.connectOverCDP(/ws:\S+/.exec(told)[0]);
    const [page] = browser.contexts()[0].pages();
    await page.getByText(text, { exact: true }).first().waitFor({ timeout: 1000 });
    const paintedAt = await page.evaluate(
      "performance.timeOrigin + performance.getEntriesByName('first-contentful-paint')[0].startTime",
    );
    await browser.close();
    return { time: paintedAt - startedAt, memory };
  });

/** The first launch fills the caches. */
async function warmed(measures, rounds) {
  for (const measure of measures) await measure();
  return inTurns(measures, rounds);
}

/** One in ten is a chat with a share of the rows, asleep. The rest are shells that run. */
async function populate(rig, agents, rows) {
  await startDesktop(rig);
  await rig.muster('add', rig.home, '--trust');
  const call = callerOf(rig);
  const chats = [];
  for (let index = 0; index < agents; index++) {
    const isChat = index % 10 === 0;
    const { id } = await call('agent.start', {
      name: `a${index}`,
      cwd: rig.home,
      provider: isChat ? 'codex' : 'shell',
      view: isChat ? 'chat' : 'terminal',
    });
    if (isChat) chats.push((await call('agent.stop', { agent: id })).id);
  }
  await rig.muster('quit');
  storeRows(
    rig,
    chats.map((id) => [id, rows / chats.length]),
  );
}

export const measureRoster = () =>
  withRig(async (rig) => {
    await populate(rig, 50, 1_000_000);
    const both = await warmed(
      [() => toFirstPaint(rig, plain, 'No terminal'), () => toFirstPaint(rig, muster, 'a49')],
      LAUNCHES,
    );
    return both.map(({ time }) => ({ roster: time }));
  });

export const measureAgentScale = () =>
  withRig((few) =>
    withRig(async (many) => {
      await populate(few, 10, 100_000);
      await populate(many, 100, 1_000_000);
      const both = await warmed([few, many].map((rig) => () => toFirstPaint(rig, muster, 'a9')));
      return both.map(({ time, memory }) => ({ agentsTime: time, agentsMemory: memory }));
    }),
  );

/** From the process's start until its terminal has parsed the program's output and sent it a focus report. */
const toLiveTerminal = (rig, design) =>
  launched(rig, design.args, async (_, startedAt) => {
    const watcher = watch(join(rig.home, 'heard'));
    await once(watcher, 'change', { signal: AbortSignal.timeout(30_000) });
    const launch = performance.timeOrigin + performance.now() - startedAt;
    watcher.close();
    await delay(1000);
    return { launch };
  });

let launches;

/** Other measures are set against plain's launch too, so it is timed once in a run. */
export function measureLaunch() {
  launches ??= withRig(async (rig) => {
    await startDesktop(rig);
    rig.write('heard', '');
    for (const design of [plain, muster])
      await design.prepare(rig, `stty raw -echo; printf 'ready\\e[?1004h'; cat >> "$HOME/heard"`);
    return warmed(
      [plain, muster].map((design) => () => toLiveTerminal(rig, design)),
      LAUNCHES,
    );
  });
  return launches;
}

export const plainLaunchMs = async () => (await measureLaunch())[0].launch;
