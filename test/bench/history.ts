// A gigabyte of sessions, made by repeating a real one of Claude Code's with this project's source as its text.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, globSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outsideTurn, sessionFile } from '../rig/outside.ts';
import { checkout, readProc, running } from '../rig/rig.ts';
import { callerOf } from '../rig/socket.ts';
import { muster } from './designs.ts';
import { inTurns, withHost } from './measure.ts';
import { withTerminal } from './terminals.ts';

const GIGABYTE = 1e9;
const SESSIONS = 200;
const QUERIES = ['ticket77777', 'requireSession', '"the keeper"', 'electron/work/ ticket12', 'nowhereatall'];

/** Gives the function that writes a session of about that size. Each turn reads a file and says something of it. */
async function sessionMaker(rig) {
  const cwd = rig.repository('shop', { 'read.txt': 'THE_FILE' });
  const steps = [{ read: join(cwd, 'read.txt') }, { text: 'THE_ANSWER' }];
  const id = await outsideTurn(rig, 'claude', rig.model.script('THE_PROMPT', steps), { cwd });
  const path = sessionFile(rig, 'claude', id);
  const isConversation = (line) => /^(user|assistant)$/.test(JSON.parse(line).type);
  const template = `${readFileSync(path, 'utf8').trimEnd().split('\n').filter(isConversation).join('\n')}\n`;
  rmSync(path);
  const sources = globSync('{electron,renderer}/**/*.{ts,tsx}', { cwd: checkout }).map((name) => [
    name,
    readFileSync(join(checkout, name), 'utf8'),
  ]);
  let turns = 0;
  return (bytes) => {
    const session = randomUUID();
    for (let size = 0; size < bytes; turns++) {
      const [name, source] = sources[turns % sources.length];
      const texts = {
        THE_PROMPT: `Look at ${name} for ticket${turns}`,
        THE_FILE: source,
        THE_ANSWER: source.slice(-600),
      };
      const turn = template
        .replace(/THE_[A-Z]+/g, (mark) => JSON.stringify(texts[mark]).slice(1, -1))
        .replace(/("(?:uuid|parentUuid|id|tool_use_id)":"[^"]+)/g, `$1-${turns}`)
        .replace(/"timestamp":"[^"]+"/g, `"timestamp":"${new Date(1.7e12 + turns * 60_000).toISOString()}"`)
        .replaceAll(id, session);
      appendFileSync(join(dirname(path), `${session}.jsonl`), turn);
      size += turn.length;
    }
    return session;
  };
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const measureSearch = () =>
  withTerminal(muster, 'printf ready; cat', async ({ rig, p95 }) => {
    const call = callerOf(rig);
    const makeSession = await sessionMaker(rig);
    for (let count = 0; count < SESSIONS; count++) makeSession(GIGABYTE / SESSIONS);
    spawnSync('sync');
    const echo = async () => (await inTurns([async () => ({ indexingEcho: await p95(10_000) })]))[0];
    const idle = await echo();
    let indexingMs;
    const indexed = timed(() => call('history.search', { text: 'all', complete: true })).then((ms) => {
      indexingMs = ms;
    });
    const busy = await echo();
    if (indexingMs) throw new Error('The indexing was over before the echo had been measured.');
    await indexed;
    console.log(
      `Indexing took ${Math.round(indexingMs / 1000)} s, and the index has ${Math.round(statSync(join(rig.env.MUSTER_HOME, 'history.db')).size / 1e6)} MB.`,
    );

    const each = (ask) => async () => {
      const times = [];
      for (const query of QUERIES) times.push(await timed(() => ask(query)));
      return times;
    };
    const grep = (query) =>
      spawnSync('grep', ['-riFc', query.replaceAll('"', ''), join(rig.home, '.claude/projects')], {
        env: { PATH: rig.env.PATH },
      });
    const [byGrep, byIndex] = await inTurns([each(grep), each((text) => call('history.search', { text }))]);
    return [
      { ...idle, search: Math.min(...Object.values(byGrep)) },
      { ...busy, search: Math.max(...Object.values(byIndex)) },
    ];
  });

export const measureTail = () =>
  withHost(async (rig, call) => {
    const makeSession = await sessionMaker(rig);
    const peakOfIndexer = () => {
      const [pid] = running(rig, 'indexer.js');
      return Number(/^VmHWM:\s*(\d+)/m.exec(readProc(pid, 'status'))[1]) / 1024;
    };
    const figures = [];
    for (const session of [GIGABYTE / 1000, GIGABYTE].map(makeSession)) {
      const [{ tail }] = await inTurns(
        [async () => ({ tail: await timed(() => call('history.read', { source: { session } })) })],
        15,
      );
      figures.push({ tail, tailMemory: peakOfIndexer() });
    }
    return figures;
  });
