import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startDesktop } from '../rig/desktop.ts';
import { muster, plain } from './designs.ts';
import { appProcesses, inTurns, megabytesOf, percentile, withHost, withRig } from './measure.ts';

const HIDDEN = 12;
export const LINE = '\x1b[32mcompiled\x1b[0m src/some/module.ts \x1b[2min 12 ms, with no warnings\x1b[0m';
const YES = `yes '${LINE}'`;

export const colouredLines = (count) => Array.from({ length: count }, (_, at) => `${at} ${LINE}\n`).join('');
const writeBigFile = (rig) =>
  rig.write(
    'big',
    colouredLines(500_000)
      .slice(0, 32_000_000)
      .replace(/[^\n]*$/, ''),
  );

/** From a key being sent to its echo having been parsed. Runs in the page. */
async function echoTimes({ count, limitMs }) {
  const times = [];
  for (const end = performance.now() + limitMs; times.length < count && performance.now() < end; ) {
    const start = performance.now();
    await new Promise((resolve) => {
      const listener = shown.onWriteParsed(() => resolve(listener.dispose()));
      shown.input('x');
    });
    times.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
  return times;
}

/** From a key being sent until the screen has been parsed with this text on it. Runs in the page. */
async function timeUntil({ key, text }) {
  const start = performance.now();
  await new Promise((resolve) => {
    const listener = shown.onWriteParsed(() => {
      const { active } = shown.buffer;
      const lines = Array.from({ length: shown.rows }, (_, y) =>
        active.getLine(active.baseY + y).translateToString(true),
      );
      if (lines.some((line) => line.includes(text))) resolve(listener.dispose());
    });
    shown.input(key);
  });
  return performance.now() - start;
}

export const withTerminal = (design, command, measure) =>
  withRig(async (rig) => {
    const desktop = await startDesktop(rig);
    await design.prepare(rig, command);
    const opened = await design.open(rig);
    const p95 = async (limitMs) => percentile(await opened.page.evaluate(echoTimes, { count: 200, limitMs }), 0.95);
    await delay(2000);
    return measure({ rig, desktop, p95, ...opened });
  });

const onBoth = (command, measure) =>
  inTurns([plain, muster].map((design) => () => withTerminal(design, command, measure)));

export const measureEcho = () => onBoth('printf ready; cat', async ({ p95 }) => ({ idleEcho: await p95(10_000) }));

export const measureFlood = () =>
  onBoth('printf ready; cat', async ({ rig, p95, addHidden }) => {
    for (let count = 0; count < HIDDEN; count++) await addHidden(`until [ -e "$HOME/go" ]; do sleep 0.5; done; ${YES}`);
    rig.write('go', '');
    await delay(3000);
    return { floodEcho: await p95(8000), floodMemory: megabytesOf(appProcesses(rig)) };
  });

/** The program times itself, until the terminal has answered a query that follows the file. */
const TIMED_CAT = `stty -echo; start=$EPOCHREALTIME; cat ~/big; printf '\\e[6n'; read -rd R; echo $start $EPOCHREALTIME > ~/t; mv ~/t ~/times`;

export const measureHidden = () =>
  withHost(async (rig, call) => {
    writeBigFile(rig);
    rig.write('tmux.conf', 'set -g history-limit 10000\n');
    const timed = (start) => async () => {
      rmSync(join(rig.home, 'times'), { force: true });
      await delay(1000);
      await start();
      while (!existsSync(join(rig.home, 'times'))) await delay(50);
      const [from, to] = rig.read('times').split(' ').map(Number);
      return { hidden: (to - from) * 1000 };
    };
    const tmux = [
      '-S',
      join(rig.root, 'tmux'),
      '-f',
      join(rig.home, 'tmux.conf'),
      'new-session',
      '-d',
      '-x',
      '120',
      '-y',
      '36',
    ];
    return inTurns([
      timed(() => execFileSync('tmux', [...tmux, TIMED_CAT], { env: rig.env })),
      timed(() => call('agent.start', { provider: 'shell', cwd: rig.home, args: [TIMED_CAT] })),
    ]);
  });

export async function measureVisible() {
  const once = (design) =>
    withTerminal(
      design,
      'printf ready; n=0; while read -r; do cat ~/big; echo "end $((++n))."; done',
      async ({ rig, page }) => {
        writeBigFile(rig);
        let count = 0;
        const [figures] = await inTurns([
          async () => {
            await delay(1000);
            return { visible: await page.evaluate(timeUntil, { key: '\r', text: `end ${++count}.` }) };
          },
        ]);
        return figures;
      },
    );
  return [await once(plain), await once(muster)];
}

/** Ctrl+C can cut the output after an ESC, and its echo then opens a control string, which the next sequence ends. */
export const measureInterrupt = () =>
  withTerminal(
    muster,
    `trap : INT; printf ready; n=0; while read -r; do ${YES}; printf '\\e[mend %d.\\n' $((++n)); done`,
    async ({ page, p95 }) => {
      const echo = await p95(10_000);
      let count = 0;
      const [figures] = await inTurns(
        [
          async () => {
            await delay(500);
            await page.evaluate("shown.input('\\r')");
            await delay(1000 + count * 7);
            return { interrupt: await page.evaluate(timeUntil, { key: '\x03', text: `end ${++count}.` }) };
          },
        ],
        11,
      );
      return [{ interrupt: echo }, figures];
    },
  );
