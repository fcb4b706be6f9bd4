// What real programs said, mutated with a fixed seed and said again.
// @module-tag full
import { appendFileSync, globSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, vi } from 'vitest';
import { AcpDriver } from '../../electron/providers/acp/driver.ts';
import { ChatDriver } from '../../electron/providers/claude/chat-driver.ts';
import { TerminalDriver } from '../../electron/providers/claude/terminal-driver.ts';
import { RpcError } from '../../electron/providers/codex/connection.ts';
import { ThreadFollower } from '../../electron/providers/codex/thread.ts';
import { PiDriver } from '../../electron/providers/pi/driver.ts';
import { ShellDriver } from '../../electron/providers/shell/driver.ts';
import { agentSchema } from '../../shared/contract/agents/schemas.ts';
import { rowSchema } from '../../shared/contract/agents/transcript.ts';
import { CLIS, startCore, test } from '../rig/core.ts';
import { outsideTurn, sessionFile } from '../rig/outside.ts';
import { isAlive } from '../rig/rig.ts';
import { seeded } from '../rig/seeded.ts';

const MUTANTS = 1500;
const ODD = [
  undefined,
  null,
  true,
  -1,
  0.5,
  1e99,
  '',
  'constructor',
  '__proto__',
  '\0\ud800',
  [],
  [null],
  [[]],
  {},
  { type: 7 },
];

/** The value with one part of it replaced, at any depth. */
function mutated(value, random) {
  const keys = value && typeof value === 'object' ? Object.keys(value) : [];
  if (keys.length === 0 || random.below(8) === 0) return random.pick(ODD);
  const key = random.pick(keys);
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: mutated(value[key], random) });
}

function mutatedText(text, random) {
  const at = random.below(text.length + 1);
  if (!/^[[{]/.test(text) || random.below(20) === 0)
    return text.slice(0, at) + random.pick([...';:=%\0é', '']) + text.slice(at + random.below(9));
  return JSON.stringify(mutated(JSON.parse(text), random)) ?? '';
}

function spy(prototype, method) {
  const spied = vi.spyOn(prototype, method);
  onTestFinished(() => spied.mockRestore());
  return spied.mock;
}

/** A turn with thinking, an edit, a command and their approvals. */
async function busyTurn(rig, core, provider, view) {
  const edit = { path: join(rig.shop, 'README.md'), from: '# Shop', to: '# Store' };
  const steps = [
    { thinking: 'Hm.', text: 'Reading it.', read: edit.path },
    { edit },
    { run: 'touch made', asks: true },
    { text: 'Done.' },
  ];
  await core.start('a', provider, { view, prompt: rig.model.script('Work', steps) });
  while ((await core.wait('a', 'idle', 'blocked')).status === 'blocked')
    await core.answer('a', 'allow').catch(() => {});
}

const expectWellFormed = (row) => expect(rowSchema.safeParse(row).error?.issues, JSON.stringify(row)).toBeUndefined();

/**
 * After the mutants, the agent has lost no row and can be stopped, and the next host reads the same rows and runs agents.
 * `before` has its rows and its process from before them. The rig also fails a test whose host has logged an error.
 */
async function expectSound(rig, core, before) {
  expect((await core.call('agent.stop', { agent: 'a' })).pid).toBeUndefined();
  expect(isAlive(before.pid)).toBe(false);
  const rows = await allRows(core);
  rows.forEach(expectWellFormed);
  expect(agentSchema.safeParse(await core.get('a')).error?.issues).toBeUndefined();
  const numbers = rows.map(({ seq }) => seq);
  expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b));
  expect(numbers).toEqual(expect.arrayContaining(before.rows.map(({ seq }) => seq)));
  expect(rows).toEqual(expect.arrayContaining(before.rows.filter(({ kind }) => kind === 'message')));
  expect(rows.filter(({ state }) => state === 'active')).toEqual([]);
  await core.close();

  const next = await startCore(rig);
  expect(await allRows(next)).toEqual(rows);
  await next.start('b', 'shell', { args: ['echo $((6 * 7)); cat'] });
  await next.shows('b', '42');
  await next.close();
}

/** Mutants can make more rows than one page holds. */
async function allRows(core, before = undefined) {
  const { rows } = await core.call('transcript.page', { agent: 'a', limit: 1000, before });
  return rows.length === 0 ? [] : [...(await allRows(core, rows[0].seq)), ...rows];
}

const rowsAndProcess = async (core) => ({ rows: await allRows(core), pid: (await core.get('a')).pid });

function replay(records, seed) {
  const random = seeded(seed);
  const [driver] = records.contexts;
  const corpus = records.calls.filter(([, { text, body, data }]) => text ?? body ?? data);
  expect(corpus.length).toBeGreaterThan(3);
  for (let count = 0; count < MUTANTS; count++) {
    const [role, real] = random.pick(corpus);
    const field = ['text', 'body', 'data'].find((name) => real[name]);
    const record = { ...real, [field]: mutatedText(real[field], random) };
    if (!driver.takeLive?.(record)) driver.context.atomically(() => driver.onRecord(role, record));
  }
}

test.for([
  ['claude', 'chat', ChatDriver],
  ['claude', 'terminal', TerminalDriver],
  ['opencode', 'chat', AcpDriver],
  ['pi', 'chat', PiDriver],
])('%s in the %s view takes mutants of its own output', async ([provider, view, Driver], { rig, core }) => {
  const records = spy(Driver.prototype, 'onRecord');
  await busyTurn(rig, core, provider, view);
  const before = await rowsAndProcess(core);
  const random = seeded(2);
  for (const file of view === 'terminal' ? globSync(join(rig.home, '.claude/projects/*/*.jsonl')) : []) {
    const lines = rig.read(file).trim().split('\n');
    appendFileSync(
      file,
      Array.from({ length: MUTANTS }, () => `${mutatedText(random.pick(lines), random)}\n`).join(''),
    );
  }
  replay(records, 1);
  await expectSound(rig, core, before);
});

test.for(CLIS)("mutants of %s's session file are indexed and exported", async (provider, { rig, core }) => {
  const steps = [
    { thinking: 'Hm.', run: 'ls' },
    { write: { path: join(rig.shop, 'new'), text: 'x\n' } },
    { text: 'Done.' },
  ];
  const session = await outsideTurn(rig, provider, rig.model.script('Work', steps));
  const [random, file] = [seeded(3), sessionFile(rig, provider, session)];
  const lines = rig
    .read(file)
    .trim()
    .split('\n')
    .filter((line) => line.length < 5000);
  appendFileSync(file, Array.from({ length: MUTANTS }, () => `${mutatedText(random.pick(lines), random)}\n`).join(''));
  expect(await core.call('history.search', { text: 'Done', complete: true })).not.toEqual([]);
  const { rows } = await rig.muster('export', session);
  rows.forEach(expectWellFormed);
  expect(rows.length).toBeGreaterThan(100);
});

test('a shell takes mutants of its signals', async ({ rig, core }) => {
  const records = spy(ShellDriver.prototype, 'onRecord');
  const signals = [
    '133;C',
    '133;D;1',
    '9;Built',
    '9;4;1;50',
    '777;notify;a;b',
    '7501;state=blocked:kind=permission:msg=SGk=',
    '7501;state=done',
  ];
  await core.start('a', 'shell', {
    args: [`printf '${signals.map((signal) => `\\e]${signal}\\a`).join('')}shown'; cat`],
  });
  await expect.poll(() => records.calls.filter(([, { type }]) => type === 'osc')).toHaveLength(signals.length);
  const before = await rowsAndProcess(core);
  replay(records, 1);
  await expectSound(rig, core, before);
});

test("codex takes mutants of its app-server's messages", async ({ rig, core }) => {
  const handled = spy(ThreadFollower.prototype, 'handle');
  await busyTurn(rig, core, 'codex', 'chat');
  const before = await rowsAndProcess(core);
  const [random, corpus] = [seeded(1), handled.calls.flat()];
  for (let count = 0; count < MUTANTS; count++) {
    const real = random.pick(corpus);
    // The server refuses to read a thread whose id was mutated, and the driver skips what it refuses.
    await handled.contexts[0]
      .handle({ ...real, params: mutated(real.params, random) })
      .catch((error) => expect(error).toBeInstanceOf(RpcError));
  }
  await expectSound(rig, core, before);
});

test('the keeper answers every mutant of a frame, and its other processes go on', async ({ rig }) => {
  const before = await startCore(rig);
  const { pid } = await before.start('a', 'shell');
  await before.close();

  const random = seeded(1);
  const of = { processId: 'fuzzed' };
  const terminal = { cols: 80, rows: 24, osc: [9], announce: [9] };
  const frames = Object.entries({
    spawn: { ...of, label: 'x', file: 'cat', args: ['-v'], cwd: rig.home, env: rig.env, terminal },
    follow: { ...of, after: 0 },
    acknowledge: { ...of, upTo: 1 },
    write: { ...of, data: 'a\n', operationId: 'o' },
    keys: { ...of, data: 'b' },
    openView: { ...of, viewId: 1, isPartial: true },
    viewInput: { viewId: 1, input: { type: 'resize', cols: 90, rows: 30 } },
    text: { ...of, scrollback: true },
    answerCallback: { callbackId: 'c', body: '{}' },
    answerToolCall: { callId: 'c', body: '{}' },
    ...Object.fromEntries(
      ['screen', 'watchScreen', 'lastScreen', 'holdKeys', 'releaseKeys'].map((method) => [method, of]),
    ),
  }).map(([method, params]) => ({ method, params }));
  const socket = connect(globSync(join(rig.env.MUSTER_HOME, 'run/keeper-*.sock'))[0]);
  socket.write(`${JSON.stringify(frames[0])}\nnull\n7\n[]\n`);
  for (let id = 1; id <= MUTANTS; id++)
    socket.write(`${JSON.stringify({ ...mutated(random.pick(frames), random), id })}\n`);
  const replied = [];
  for await (const line of createInterface({ input: socket })) {
    const { event, id } = JSON.parse(line);
    if (event === 'reply' && replied.push(id) === MUTANTS) break;
  }
  socket.destroy();
  expect(replied).toEqual(Array.from({ length: MUTANTS }, (_, index) => index + 1));

  const core = await startCore(rig);
  await core.turn('a', 'echo $((6 * 7))');
  await core.shows('a', '42');
  expect(await core.get('a')).toMatchObject({ pid });
  await core.close();
  expect(rig.takeLogEntries()).toEqual(['Skipped a frame that is not JSON']);
});
