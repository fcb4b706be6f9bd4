// Fifty terminals and twelve streaming agents, with tabs switched and a terminal replaced all the while.
import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { appProcesses, median, megabytesOf, sum, withRig } from '../bench/measure.ts';
import { CODE, PARAGRAPH } from '../bench/rows.ts';
import { colouredLines, LINE } from '../bench/terminals.ts';
import { launchApp } from '../rig/app.ts';
import { startDesktop } from '../rig/desktop.ts';
import { callerOf } from '../rig/socket.ts';

const TERMINALS = 50;
const STREAMS = 12;
const SAMPLE_MS = 10_000;
/** From the second sixth of the run to the last. The first is for warming up. */
const MOST_GROWTH = { memory: 1.1, descriptors: 1.05 };

export const soakLoad = ({ minutes }) =>
  withRig(async (rig) => {
    const cwd = rig.repository();
    const desktop = await startDesktop(rig);
    const { page } = await launchApp(rig);
    const call = callerOf(rig);
    await call('workspace.add', { path: cwd, trust: true });
    rig.write('lines', colouredLines(12_000));
    const command = `cat ~/lines; while ! read -rt 1; do echo '${LINE}'; done`;
    const startTerminal = (name) => call('agent.start', { name, provider: 'shell', cwd, args: [command] });
    const terminals = Array.from({ length: TERMINALS }, (_, index) => `t${index}`);
    const streams = Array.from({ length: STREAMS }, (_, index) => `s${index}`);
    for (const name of terminals) await startTerminal(name);
    for (const [index, name] of streams.entries())
      await call('agent.start', { name, provider: ['claude', 'codex'][index % 2], view: 'chat', cwd });

    const endAt = performance.now() + minutes * 60_000;
    const counts = { turns: 0, switches: 0, replaced: 0 };
    const repeat = async (step) => {
      while (performance.now() < endAt) await step();
    };
    const text = rig.model.script('Explain', [{ text: `${PARAGRAPH}\n\n${CODE}\n\n`.repeat(15), paceMs: 50 }]);
    const samples = [];
    await Promise.all([
      ...streams.map((agent) =>
        repeat(async () => {
          await call('agent.send', { agent, text });
          const { lastTurn } = await call('agent.wait', { agent, until: ['idle'], timeoutSeconds: 300 });
          if (lastTurn.outcome !== 'completed') throw new Error(`${agent}: ${JSON.stringify(lastTurn)}`);
          rig.model.requests.length = 0;
          counts.turns++;
        }),
      ),
      repeat(async () => {
        const all = ++counts.switches % 3 ? terminals.slice(1) : streams;
        await page
          .locator(`.agent[aria-label="${all[counts.switches % all.length]}"] > button`)
          .first()
          .dispatchEvent('click');
        await delay(2000);
      }),
      repeat(async () => {
        await call('agent.remove', { agent: terminals[0], confirmed: true });
        await call('agent.start', { name: terminals[0], provider: 'shell', cwd, args: ['seq 1000; cat'] });
        counts.replaced++;
        await delay(3000);
      }),
      repeat(async () => {
        await delay(SAMPLE_MS);
        desktop.dismissNotifications();
        const pids = appProcesses(rig);
        // The share of mapped files depends on what else runs.
        samples.push({ memory: megabytesOf(pids, 'Pss_Anon'), descriptors: sum(pids.map(descriptorsOf)) });
      }),
    ]);

    console.log(
      `${counts.turns} turns, ${counts.switches} tab switches and ${counts.replaced} terminals replaced in ${minutes} minutes.`,
    );
    for (const [figure, most] of Object.entries(MOST_GROWTH)) {
      const sixth = (index) => samples.slice((samples.length * index) / 6, (samples.length * (index + 1)) / 6);
      const medians = [0, 1, 2, 3, 4, 5].map((index) =>
        Math.round(median(sixth(index).map((sample) => sample[figure]))),
      );
      const growth = medians[5] / medians[1];
      console.log(
        `${figure} by sixths: ${medians.join(', ')}. Growth ${growth.toFixed(2)}, at most ${most}: ${growth <= most ? 'met' : 'MISSED'}`,
      );
      if (!(growth <= most)) process.exitCode = 1;
    }
    if (rig.logs()) throw new Error(rig.logs());
  });

function descriptorsOf(pid) {
  try {
    return readdirSync(`/proc/${pid}/fd`).length;
  } catch {
    return 0;
  }
}
