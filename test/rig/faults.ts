// Drives real CLIs through turns, approvals and messages, breaks something at a random moment, and checks what is left.
import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { launchApp } from './app.ts';
import { isAlive, kill, processesOf, readProc, running } from './rig.ts';
import { seeded } from './seeded.ts';
import { callerOf } from './socket.ts';
import { holdDatabase, limitFiles, openDatabase } from './storage-faults.ts';
import { eventually } from './waiting.ts';

const HOUR_MS = 3_600_000;

const frozen =
  (pidsOf, meanwhile = () => {}) =>
  async (world) => {
    const pids = await pidsOf(world);
    kill(pids, 'SIGSTOP');
    await delay(200 + world.random.below(1500));
    kill(pids, 'SIGCONT');
    await meanwhile(world);
  };

const killed = (pidsOf) => async (world) => {
  const pids = await pidsOf(world);
  kill(pids);
  await eventually(() => deepStrictEqual(pids.filter(isAlive), []));
  await delay(world.random.below(800));
};

const PARTS = {
  renderer: (world) =>
    world.inMain(({ webContents }) =>
      webContents
        .getAllWebContents()
        .map((page) => page.getOSProcessId())
        .filter(Boolean),
    ),
  main: (world) => [world.mainPid],
  keeper: (world) => world.keepers(),
  agent: (world) => [...world.runtimes().values()].filter((_, index, all) => index === world.round % all.length).flat(),
  all: async (world) => [
    ...(await PARTS.renderer(world)),
    world.mainPid,
    ...world.keepers(),
    ...[...world.runtimes().values()].flat(),
  ],
};

export const FAULTS = {
  ...Object.fromEntries(
    Object.entries(PARTS).flatMap(([part, pidsOf]) => [
      [`kill ${part}`, killed(pidsOf)],
      [`stop ${part}`, frozen(pidsOf)],
    ]),
  ),
  // Only the main process's clock can be set from here. The next one starts with the true time, which is a jump back.
  'clock jump': frozen(PARTS.all, ({ inMain, random }) =>
    inMain(
      (_, ms) => {
        const { now } = Date;
        Date.now = () => now() + ms;
      },
      (1 + random.below(12)) * HOUR_MS,
    ),
  ),
  async 'full disk'(world) {
    const pids = [world.mainPid, ...world.keepers()];
    limitFiles(pids, 0);
    await delay(300 + world.random.below(1200));
    limitFiles(pids, 'unlimited');
  },
  // Past 5 s the host halts, so this covers both a wait for the lock and a halt.
  async 'held database'({ rig, random }) {
    const release = holdDatabase(rig);
    await delay(500 + random.below(8000));
    release();
  },
  async 'pause all'({ call, random }) {
    await call('team.pause', { isPaused: true });
    await delay(random.below(2000));
    await call('team.pause', { isPaused: false });
  },
};

/** After these an agent's turn may fail. After the rest every message must be delivered and answered. */
const ENDS_AGENTS = ['kill keeper', 'kill agent', 'kill all'];

class World {
  round = 0;
  /** By agent, what each of its rows was when first seen. */
  seen = new Map();

  constructor(rig, { seed, setups, packaged }) {
    Object.assign(this, { rig, setups, packaged, random: seeded(seed), call: callerOf(rig) });
    this.names = setups.map(({ provider, view }) => `${provider}-${view}`);
  }

  keepers = () => running(this.rig, 'keeper.js');

  /** Retried, because the inspector's result is sometimes garbage-collected before it is read. */
  inMain = (...args) => eventually(() => this.app.evaluate(...args));

  /** Agents' processes, by their launch. */
  runtimes() {
    const launchOf = (pid) => /MUSTER_RUNTIME=([^\0]+)/.exec(readProc(pid, 'environ'))?.[1];
    return Map.groupBy(processesOf(this.rig.home).filter(launchOf), launchOf);
  }

  async open() {
    if (this.mainPid && isAlive(this.mainPid)) return;
    const { app, page } = await launchApp(this.rig, this.packaged);
    Object.assign(this, { app, mainPid: app.process().pid });
    await page.locator('.app').waitFor();
  }

  async start() {
    await this.open();
    await this.call('workspace.add', { path: this.rig.shop, trust: true });
    for (const [index, setup] of this.setups.entries())
      await this.call('agent.start', { ...setup, name: this.names[index], cwd: this.rig.shop });
  }

  plan(agent, number) {
    const id = `${agent}-${this.round}-${number}`;
    const said = { text: `Answer to <${id}> in a few words.`, paceMs: this.random.below(60) };
    const asks = this.random.below(2) === 0;
    const text = this.rig.model.script(
      `Message <${id}>`,
      asks ? [{ run: `echo ${id} >> ran.log`, asks }, said] : [said],
    );
    return { agent, id, text, asks };
  }

  /** A caller that got no receipt sends again with the same id. */
  send = ({ agent, id, text }) => eventually(() => this.call('agent.send', { agent, id, text }));

  /** Does what a user would: allows each request, and resumes each agent that has queued messages. */
  async actAsUser() {
    const agents = await this.call('agent.list');
    for (const { name: agent, status, requests, queued, isQueuePaused } of agents) {
      if (requests[0])
        this.call('agent.answer', { agent, requestId: requests[0].id, decision: 'allow' }).catch(() => {});
      else if (queued > 0 && (status === 'asleep' || isQueuePaused))
        this.call('agent.resume', { agent }).catch(() => {});
    }
    return agents;
  }

  async rowsOf(agent) {
    const seen = this.seen.get(agent) ?? new Map();
    this.seen.set(agent, seen);
    const { rows } = await this.call('transcript.page', { agent, limit: 100 });
    const present = new Map(rows.map(({ seq, kind, text }) => [seq, `${kind} ${kind === 'message' ? text : ''}`]));
    for (const [seq, was] of seen)
      if (seq >= (rows[0]?.seq ?? 0)) strictEqual(present.get(seq), was, `Row ${seq} of ${agent} was lost`);
    for (const [seq, is] of present) seen.set(seq, is);
    return rows;
  }

  async checkMessage({ agent, id, text, asks }, fault) {
    const rows = await this.rowsOf(agent);
    const count = (kind, part) => rows.filter((row) => row.kind === kind && row.text.includes(part)).length;
    const { state } = rows.find(({ receipt }) => receipt?.id === id)?.receipt ?? {};
    const ran = existsSync(join(this.rig.shop, 'ran.log'))
      ? this.rig
          .read('shop/ran.log')
          .split('\n')
          .filter((line) => line === id).length
      : 0;
    const received = Math.max(
      0,
      ...this.rig.model.requests.map(({ prompts }) => prompts.join().split(text).length - 1),
    );
    const facts = { state, rows: count('message', text), received, answers: count('said', `<${id}>`), ran };
    const message = `${id}: ${JSON.stringify(facts)}`;
    // A pause may cut a turn short, but the session must have its message.
    if (fault === 'pause all')
      return ok(
        state === 'delivered' && facts.rows === 1 && received === 1 && this.isInLastRequest(text) && ran <= 1,
        message,
      );
    if (!ENDS_AGENTS.includes(fault))
      return deepStrictEqual(
        facts,
        { state: 'delivered', rows: 1, received: 1, answers: 1, ran: Number(asks) },
        message,
      );
    ok(
      ['delivered', 'uncertain'].includes(state) && facts.rows === 1 && Math.max(received, facts.answers, ran) <= 1,
      message,
    );
  }

  /** Whether the model's last request from this message's agent has it. */
  isInLastRequest(text) {
    const mark = text.replace(/\d+-\d+>$/, '');
    const last = this.rig.model.requests.findLast(({ prompts }) => prompts.join().includes(mark));
    return last?.prompts.join().includes(text);
  }

  async checkSettled() {
    const agents = await this.actAsUser();
    const states = agents.map(({ name, status, queued, requests, pid, problem }) => {
      const isSettled =
        queued === 0 && requests.length === 0 && (status === 'idle' ? isAlive(pid) : status === 'asleep' && !pid);
      return isSettled ? name : `${name} is ${status} with ${queued} queued: ${problem?.message}`;
    });
    deepStrictEqual(states, this.names);
    const running = agents.filter(({ pid }) => pid);
    const orphans = [...this.runtimes().values()].filter((pids) => !running.some(({ pid }) => pids.includes(pid)));
    deepStrictEqual(
      orphans.flat().map((pid) => readProc(pid, 'cmdline')),
      [],
      'Processes were left behind',
    );
    ok(this.keepers().length <= 1, 'There are two keepers');
    for (const { name } of agents) {
      const rows = await this.rowsOf(name);
      deepStrictEqual(
        rows.filter(({ state, receipt }) => state === 'active' || receipt?.state === 'sent'),
        [],
        `${name} has unsettled rows`,
      );
    }
    // The page that was killed cannot be asked through its old handle.
    const shown = await this.app.evaluate(({ BrowserWindow }) =>
      Promise.race([
        BrowserWindow.getAllWindows()[0].webContents.executeJavaScript(
          "[...document.querySelectorAll('.agent')].map((row) => row.dataset.status)",
        ),
        new Promise((resolve) => setTimeout(resolve, 2000)),
      ]),
    );
    deepStrictEqual(
      shown,
      agents.map(({ status }) => status),
      'The window shows other statuses',
    );
    return agents;
  }

  checkDatabase() {
    const db = openDatabase(this.rig, { readOnly: true });
    try {
      strictEqual(db.prepare('PRAGMA integrity_check').get().integrity_check, 'ok');
      deepStrictEqual(db.prepare('PRAGMA foreign_key_check').all(), []);
    } finally {
      db.close();
    }
  }

  async play(fault) {
    const sessionsOf = (agents) => agents.map(({ sessionId }) => sessionId);
    const before = sessionsOf(await this.call('agent.list'));
    const messages = this.names.flatMap((agent) =>
      Array.from({ length: 1 + this.random.below(2) }, (_, number) => this.plan(agent, number)),
    );
    const faultAt = performance.now() + this.random.below(1500);
    const sending = Promise.all(messages.map(this.send));
    while (performance.now() < faultAt) {
      await this.actAsUser();
      await Promise.all([...this.names.map((name) => this.rowsOf(name)), delay(50)]);
    }
    await FAULTS[fault](this);
    await this.open();
    await sending;
    const after = await eventually(async () => {
      const agents = await this.checkSettled();
      for (const message of messages) await this.checkMessage(message, fault);
      return agents;
    });
    // A session that never held a turn may be replaced.
    if (this.round > 0) deepStrictEqual(sessionsOf(after), before, 'An agent changed its session');
    this.checkDatabase();
    this.rig.model.requests.length = 0;
    this.round++;
  }

  /** What a failed round looked like. */
  async describe() {
    const parts = this.names.map(async (agent) => {
      const { rows } = await this.call('transcript.page', { agent, limit: 12 });
      const { text = '' } = await this.call('terminal.screen', { agent }).catch(() => ({}));
      const { status, queuedReason, activity, unavailable } = await this.call('agent.get', { agent });
      const lines = rows.map(
        (row) =>
          `${row.seq} ${row.kind} ${row.text ?? row.title ?? row.outcome} ${row.receipt?.state ?? row.state ?? ''} ${row.approval?.state ?? ''}`,
      );
      return [
        `${agent} is ${status} ${activity ?? ''} ${queuedReason ?? ''} ${unavailable}`,
        ...lines,
        text.replace(/\n+/g, '\n').slice(-900),
      ].join('\n');
    });
    const ran = existsSync(join(this.rig.shop, 'ran.log')) ? this.rig.read('shop/ran.log').slice(-300) : '';
    return [
      ...(await Promise.all(parts).catch(({ message }) => [message])),
      `Ran last:\n${ran}`,
      this.rig.logs().slice(-3000),
    ].join('\n\n');
  }
}

/** Goes through all faults in a seeded order, and again until the rounds are done. The rig needs a desktop and a `shop`. */
export async function runFaults(rig, { rounds, faults = Object.keys(FAULTS), onRound = () => {}, ...options }) {
  const world = new World(rig, options);
  await world.start();
  const deck = [];
  for (let round = 0; round < rounds; round++) {
    if (deck.length === 0) deck.push(...faults);
    // The first round gives every session a turn.
    const fault = round === 0 ? 'stop renderer' : deck.splice(world.random.below(deck.length), 1)[0];
    await world.play(fault).catch(async (error) => {
      throw new Error(`Seed ${options.seed}, round ${round}, ${fault}: ${error.message}\n\n${await world.describe()}`, {
        cause: error,
      });
    });
    onRound(round, fault);
  }
}
