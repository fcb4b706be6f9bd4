import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as delay } from 'node:timers/promises';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect, nkeyAuthenticator } from '@nats-io/transport-node';
import { reservePort } from '../../electron/platform/ports.ts';
import { createRig } from '../rig/rig.ts';
import { cpuMsOf, megabytesOf, percentile } from './measure.ts';

const [HOSTS, FEW_HOSTS, AGENTS_EACH] = [20, 5, 50];
const [WARM_UP, MESSAGES] = [1000, 1000];
const LISTEN_MS = 20_000;

/** One connection to a host's socket, which stays open. */
async function boot(rig) {
  const [line] = await once(rig.spawn('host').stdout, 'data');
  const socket = connectSocket(join(rig.env.MUSTER_HOME, 'run/host.sock')).on('error', () => {});
  const pending = new Map();
  const host = { rig, socket, pid: Number(/pid (\d+)/.exec(line)[1]), onRows: (_rows) => {} };
  createInterface({ input: socket }).on('line', (text) => {
    const frame = JSON.parse(text);
    if (frame.type === 'rows') host.onRows(frame.rows);
    else pending.get(frame.id)(frame.reply);
  });
  const request = async (asked) => {
    const id = pending.size;
    const replied = new Promise((resolve) => pending.set(id, resolve));
    socket.write(`${JSON.stringify({ id, request: asked })}\n`);
    const { value, error } = await replied;
    if (error) throw new Error(error.message);
    return value;
  };
  return Object.assign(host, { request, call: (name, input = {}) => request({ type: 'call', name, input }) });
}

/** One stand-in agent runs. The rest are copies of its record, with no process. */
async function startHostWithAgents(rig) {
  const cwd = join(rig.home, 'plain');
  mkdirSync(cwd);
  const first = await boot(rig);
  const command = `node ${join(import.meta.dirname, 'relay-agent.mjs')}`;
  await first.call('preferences.set', { acpAgents: [{ id: 'relay', command }] });
  await first.call('workspace.add', { path: cwd, trust: true });
  await first.call('agent.start', { name: 'live', provider: 'relay', cwd, args: [join(cwd, 'got')], prompt: 'Hello' });
  await first.call('agent.wait', { agent: 'live' });
  await first.call('mesh.allow', { peer: '*', access: { may: ['send'], mode: 'full' } });
  await Promise.all([first.call('host.quit'), once(first.socket, 'close')]);
  const db = new DatabaseSync(join(rig.env.MUSTER_HOME, 'muster.db'));
  const { launch: _, state, ...record } = JSON.parse(db.prepare('SELECT record FROM agents').get().record);
  const addAgent = db.prepare('INSERT INTO agents (id, name, workspace_id, record) VALUES (?, ?, ?, ?)');
  const copyTeamSlice = db.prepare(
    `INSERT INTO agent_data (agent_id, key, value, version)
     SELECT ?, key, value, version FROM agent_data WHERE agent_id = ? AND key = 'team'`,
  );
  for (let number = 1; number < AGENTS_EACH; number++) {
    const copy = { ...record, id: crypto.randomUUID(), name: `copy${number}`, state: { ...state, phase: 'asleep' } };
    addAgent.run(copy.id, copy.name, copy.workspaceId, JSON.stringify(copy));
    copyTeamSlice.run(copy.id, record.id);
  }
  db.close();
  const host = await boot(rig);
  await host.request({ type: 'follow', agent: 'live' });
  return host;
}

/** One of its agents changes each second. */
function keepChanging(host) {
  let count = 0;
  const change = () => host.call('agent.mute', { agent: 'copy1', isMuted: count++ % 2 === 0 });
  return setInterval(change, 1000);
}

async function presenceOf(owner, hosts) {
  let bytes = 0;
  const listening = owner.subscribe('muster.v1.muster.presence.*', {
    callback: (_, { data }) => {
      bytes += data.length;
    },
  });
  const before = cpuMsOf([hosts[1].pid]);
  await delay(LISTEN_MS);
  listening.unsubscribe();
  const cpu = ((cpuMsOf([hosts[1].pid]) - before) / LISTEN_MS) * 100;
  const perSecond = bytes / (LISTEN_MS / 1000);
  console.log(
    `${hosts.length} hosts: ${Math.round(perSecond)} B/s of presence; a host has ${cpu.toFixed(1)}% of a core and ${Math.round(megabytesOf([hosts[1].pid]))} MB`,
  );
  return { presence: perSecond / hosts.length };
}

/** The same server, storage and kind of consumer, with a client at each end and nothing else. */
async function bareExchange(open) {
  const [sender, receiver] = [jetstream(await open()), await open()];
  const manager = await jetstreamManager(receiver);
  await manager.streams.add({ name: 'BARE', subjects: ['bare'], retention: 'workqueue' });
  await manager.consumers.add('BARE', { durable_name: 'bare', ack_policy: 'explicit' });
  let arrived;
  const consumer = await jetstream(receiver).consumers.get('BARE', 'bare');
  await consumer.consume({
    callback(message) {
      arrived(performance.now());
      message.ack();
    },
  });
  return async (text) => {
    const arriving = new Promise((resolve) => {
      arrived = resolve;
    });
    const started = performance.now();
    await sender.publish('bare', text, { msgID: crypto.randomUUID() });
    return (await arriving) - started;
  };
}

/** From the call on one host until the message is a committed row on the other. */
async function exchange(from, to, text) {
  const arriving = new Promise((resolve) => {
    to.onRows = (rows) => rows.some((row) => row.text === text) && resolve(performance.now());
  });
  const started = performance.now();
  await from.call('agent.send', { agent: `live@${to.name}`, text });
  const ms = (await arriving) - started;
  await to.call('agent.wait', { agent: 'live' });
  return ms;
}

export async function measureMesh() {
  const [rigs, hosts, timers, clients] = [[], [], [], []];
  const grow = async (count) => {
    while (hosts.length < count) {
      rigs.push(await createRig());
      const host = Object.assign(await startHostWithAgents(rigs.at(-1)), { name: `h${hosts.length}` });
      const [founder = host] = hosts;
      if (founder === host) {
        await host.call('mesh.init', { name: host.name, listen: `${await reservePort()}` });
        await host.call('mesh.serve');
      } else {
        const { file } = await founder.call('mesh.invite', {
          name: host.name,
          file: join(host.rig.home, 'invitation'),
        });
        await host.call('mesh.join', { invitation: file });
      }
      hosts.push(host);
      timers.push(keepChanging(host));
    }
    for (const host of hosts) {
      const known = (await host.call('agent.list')).filter(({ stale }) => !stale);
      if (known.length !== count * AGENTS_EACH) throw new Error(`${host.name} knows ${known.length} agents`);
    }
  };
  try {
    await grow(FEW_HOSTS);
    const { url, spaces } = JSON.parse(readFileSync(join(rigs[0].env.MUSTER_HOME, 'mesh/spaces.json'), 'utf8'));
    const open = async () => {
      clients.push(await connect({ servers: url, authenticator: nkeyAuthenticator(Buffer.from(spaces[0].key.seed)) }));
      return clients.at(-1);
    };
    const few = await presenceOf(await open(), hosts);
    await grow(HOSTS);
    const all = await presenceOf(await open(), hosts);

    const bare = await bareExchange(open);
    const [bareMs, meshMs] = [[], []];
    for (let number = 0; number < WARM_UP + MESSAGES; number++) {
      const text = `Message ${number}`.padEnd(200, '.');
      const times = [await exchange(hosts[number % HOSTS], hosts[(number + 7) % HOSTS], text), await bare(text)];
      if (number >= WARM_UP) for (const [at, list] of [meshMs, bareMs].entries()) list.push(times[at]);
    }
    console.log(
      `Medians: ${[meshMs, bareMs].map((times) => percentile(times, 0.5).toFixed(2)).join(' ms against ')} ms`,
    );
    return [
      { ...few, meshMessage: percentile(bareMs, 0.95) },
      { ...all, meshMessage: percentile(meshMs, 0.95) },
    ];
  } finally {
    timers.forEach(clearInterval);
    await Promise.all(clients.map((client) => client.close()));
    for (const rig of rigs) rig.dispose();
  }
}
