import { setTimeout as delay } from 'node:timers/promises';
import { launchApp } from '../rig/app.ts';
import { startDesktop } from '../rig/desktop.ts';
import { gate } from '../rig/model/model.ts';
import { SCRIPTED } from '../rig/scripted.ts';
import { callerOf } from '../rig/socket.ts';
import { cpuMsOf, inTurns, percentile, withRig } from './measure.ts';
import { CODE, PARAGRAPH, storeRows } from './rows.ts';

const OPENINGS = 15;
const STREAMS = 12;
const KEYS = 300;
/** Ten times as much is still shown as Markdown. */
const REPLY_CHARS = 4000;
const SECTION = `${PARAGRAPH}\n\n${PARAGRAPH}\n\n${CODE}\n\n`;

const startChat = (rig, name, provider, ...more) =>
  rig.muster('start', name, '--provider', provider, '--view', 'chat', ...more);

/** From a click on the roster until the last row has been drawn in view. Runs in the page. */
async function openingTime(count) {
  const start = performance.now();
  document.querySelector(`.agent[aria-label="rows-${count}"] button`).click();
  const isThere = () => {
    const last = [...document.querySelectorAll('[data-kind=note]')].find(
      (row) => row.textContent === `End of ${count}`,
    );
    return last?.checkVisibility({ visibilityProperty: true }) && last.getBoundingClientRect().bottom < innerHeight;
  };
  do await new Promise(requestAnimationFrame);
  while (!isThere());
  return performance.now() - start;
}

export const measureOpening = () =>
  withRig(async (rig) => {
    const counts = [100, 100_000];
    await startDesktop(rig);
    await rig.muster('add', rig.home, '--trust');
    const ids = [];
    for (const count of counts) ids.push((await startChat(rig, `rows-${count}`, 'codex')).id);
    await rig.muster('quit', '--stop-agents');
    storeRows(
      rig,
      counts.map((count, index) => [ids[index], count]),
    );

    const { page } = await launchApp(rig);
    await delay(3000);
    const times = counts.map(() => []);
    for (let round = 0; round <= OPENINGS; round++)
      for (const [index, count] of counts.entries()) {
        times[index].push(await page.evaluate(openingTime, count));
        await delay(300);
      }
    // The first loads the code.
    return times.map((each) => ({ opening: percentile(each.slice(1), 0.5) }));
  });

export const measureStreaming = () =>
  withRig(async (rig) => {
    await startDesktop(rig);
    const { app, page } = await launchApp(rig);
    const call = callerOf(rig);
    await call('workspace.add', { path: rig.home, trust: true });
    await call('preferences.set', SCRIPTED);
    const metrics = await app.evaluate((electron) => electron.app.getAppMetrics());
    const cpuMs = (type) => cpuMsOf(metrics.flatMap((each) => (each.type === type ? each.pid : [])));
    let count = 0;
    const cpuFor = (chars) => async () => {
      const agent = `a${++count}`;
      const text = SECTION.repeat(Math.ceil(chars / SECTION.length)).slice(0, chars);
      await call('agent.start', { name: agent, provider: 'light', view: 'chat', cwd: rig.home });
      await page.getByRole('listitem', { name: agent, exact: true }).click();
      await delay(1000);
      const [host, inPage] = [cpuMs('Browser'), cpuMs('Tab')];
      await call('agent.send', { agent, text: rig.model.script('Speak', [{ text, paceMs: 5 }]) });
      await call('agent.wait', { agent, until: ['idle'] });
      await page.locator('[data-kind=turn]').waitFor();
      return { streamingHost: cpuMs('Browser') - host, streamingPage: cpuMs('Tab') - inPage };
    };
    // The first reply loads the code.
    await cpuFor(REPLY_CHARS)();
    return inTurns([cpuFor(REPLY_CHARS), cpuFor(REPLY_CHARS * 10)], 3);
  });

/** From each key's own timestamp until the frame that shows it has been drawn. Runs in the page. */
function recordKeys() {
  window.keyTimes = [];
  addEventListener('keydown', ({ timeStamp }) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => keyTimes.push(performance.now() - timeStamp);
      port2.postMessage(0);
    }),
  );
}

export const measureTyping = () =>
  withRig(async (rig) => {
    const go = gate();
    const text = SECTION.repeat(60);
    const prompt = rig.model.script('Speak', [{ gate: go, text, paceMs: 30 }]);
    await startDesktop(rig);
    await rig.muster('add', rig.home, '--trust');
    await rig.muster('quit');
    const { page } = await launchApp(rig);
    for (let count = 1; count <= STREAMS; count++)
      await startChat(rig, `a${count}`, count % 2 ? 'claude' : 'codex', '--prompt', prompt);
    await page.getByRole('listitem', { name: 'a1', exact: true }).click();
    await page.evaluate(recordKeys);
    const p95 = async () => {
      await page.getByRole('textbox').fill('');
      await delay(5000);
      await page.keyboard.type('round the total '.repeat(KEYS).slice(0, KEYS), { delay: 70 });
      return { typing: percentile(await page.evaluate('keyTimes.splice(0)'), 0.95) };
    };
    const idle = await p95();
    go.open();
    const streaming = await p95();
    const working = (await rig.muster('ps')).filter(
      ({ status, heardAt }) => status === 'working' && Date.now() - heardAt < 10_000,
    );
    if (working.length < STREAMS) throw new Error(`Only ${working.length} agents were streaming at the end.`);
    return [idle, streaming];
  });
