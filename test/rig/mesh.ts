// Several hosts, each a `muster host` in a rig of its own, around a real nats-server.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Connection } from '../../electron/features/mesh/nats.ts';
import { reservePort } from '../../electron/platform/ports.ts';
import { ControlClient } from '../../electron/transports/socket/client.ts';
import { PEER_PERMISSIONS } from '../../shared/contract/mesh/permissions.ts';
import { test as base } from './core.ts';
import { relay } from './network.ts';
import { kill } from './rig.ts';
import { startLight } from './scripted.ts';
import { shorthand } from './shorthand.ts';
import { createTestRig } from './test-rig.ts';
import { bounded } from './waiting.ts';

/** A certificate that signs itself, as the manual makes one. */
export function certificate(folder, address) {
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const kind = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'];
  const name = ['-subj', '/CN=muster', '-addext', `subjectAltName=IP:${address}`];
  execFileSync('openssl', [...kind, ...name, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  return { cert, key };
}

/** Resolves once the program has printed this. */
export function printed(child, pattern) {
  let text = '';
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (data) => {
        text += data;
        if (pattern.test(text)) resolve(text);
      });
    child.once('close', () => reject(new Error(`It ended, with: ${text}`)));
  });
}

/** `enter` is the command that puts its processes in their network. */
export async function startHostIn(rig, name, enter = []) {
  let client;
  const call = (command, input = {}) => bounded(client.call(command, input), `${command} on ${name}`);
  const as = async (agent, command, input = {}) => {
    const { sessionId } = await call('agent.get', { agent });
    const own = await ControlClient.connect(rig.env.MUSTER_HOME, { sessionIds: [sessionId] });
    return own.call(command, input).finally(() => own.close());
  };
  const host = {
    ...shorthand(call, rig),
    name,
    rig,
    as,
    pid: 0,
    async boot() {
      const [file, ...args] = [...enter, rig.command, 'host'];
      const child = spawn(file, args, { env: rig.env, cwd: rig.home });
      const text = await bounded(printed(child, /ready: pid \d+,/), `Starting ${name}`);
      host.pid = Number(/pid (\d+)/.exec(text)[1]);
      client = await ControlClient.connect(rig.env.MUSTER_HOME);
    },
    quit: () => bounded(client.quitHost(false), `Quitting ${name}`),
    /** Restarts the host so that its peers soon notice its silence. A busy machine may then make it look offline too. */
    async shortenHeartbeat() {
      rig.env.MUSTER_HEARTBEAT = '3';
      await host.quit();
      await host.boot();
    },
    async kill() {
      kill([host.pid]);
      await client.closed;
    },
    agent: (agent, more) => startLight(host, agent, more),
    allow: (peer, access = {}) => call('mesh.allow', { peer, access: { may: [...PEER_PERMISSIONS], ...access } }),
    async openPolicy() {
      const { id } = await call('workspace.add', { path: rig.shop, trust: true });
      await call('workspace.policy', { workspaceId: id, messaging: 'open' });
    },
    peers: async () =>
      (await call('mesh.status')).mesh.peers.map((peer) => `${peer.name} ${peer.isOnline ? 'online' : 'offline'}`),
    /** Waits until this host knows that the peer has given it this permission. */
    learns: (peer, permission) =>
      expect
        .poll(async () => (await call('mesh.status')).mesh.peers.find((one) => one.name === peer)?.access.may)
        .toContain(permission),
    roster: async () => (await call('agent.list')).map((agent) => `${agent.name} ${agent.status}`).sort(),
    sees: (line) => expect.poll(host.roster).toContain(line),
    mail: async (agent) =>
      (await host.rows(agent)).flatMap(({ kind, from, via, text }) =>
        kind === 'message' && (via || from !== 'user') ? `${from} ${via?.kind ?? 'says'} ${text}` : [],
      ),
    tasks: async () =>
      (await call('task.list')).map(({ state, holder, result }) => [state, holder, result].filter(Boolean).join(' ')),
    /** The error of a command that must fail. */
    refuses: (command, input) =>
      call(command, input).then(
        () => 'It was done.',
        ({ code, message }) => `${code}: ${message}`,
      ),
  };
  await host.boot();
  return host;
}

/** An sshd of the test's own. The rig's `ssh` reaches it as the destination `name`, and reads none of the user's files. */
export async function startSshd(rig, name) {
  const folder = join(rig.root, 'ssh');
  const port = await reservePort();
  mkdirSync(folder);
  // As root it needs this folder, which the system's own service would make.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  for (const key of ['host', 'user'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, key)]);
  rig.write(join(folder, 'known'), `[127.0.0.1]:${port} ${readFileSync(join(folder, 'host.pub'), 'utf8')}`);
  rig.write(
    join(folder, 'config'),
    `Host ${name}\nHostName 127.0.0.1\nPort ${port}\nUser ${userInfo().username}\nIdentityFile ${folder}/user\nIdentitiesOnly yes\n` +
      `Host * !${name}\nProxyCommand /bin/false\nHost *\nUserKnownHostsFile ${folder}/known\nIdentityAgent none\n`,
  );
  rig.write('bin/ssh', `#!/bin/sh\nexec /usr/bin/ssh -F ${folder}/config "$@"\n`);
  const options = [
    `ListenAddress=127.0.0.1:${port}`,
    `HostKey=${folder}/host`,
    `AuthorizedKeysFile=${folder}/user.pub`,
  ];
  const more = ['StrictModes=no', 'UsePAM=no', 'PidFile=none', 'PasswordAuthentication=no'];
  const args = ['-D', '-e', '-f', '/dev/null', ...[...options, ...more].flatMap((option) => ['-o', option])];
  const sshd = spawn('/usr/sbin/sshd', args, { env: rig.env });
  // It overwrites its environment with its title, so the rig would not find it.
  onTestFinished(() => void sshd.kill());
  await printed(sshd, /Server listening/);
  return { stop: () => sshd.kill() && once(sshd, 'exit') };
}

export async function createMesh() {
  const [rigs, closers] = [[], []];
  const mesh = {
    port: await reservePort(),
    onDispose: (close) => closers.push(close),
    async rig() {
      const rig = await createTestRig();
      rigs.push(rig);
      // Every host has a copy of one repository.
      rig.shop = rig === rigs[0] ? rig.repository() : join(rig.home, 'shop');
      if (rig !== rigs[0]) cpSync(rigs[0].shop, rig.shop, { recursive: true });
      return rig;
    },
    /** Starts a host that is in no space yet. */
    host: async (name) => startHostIn(await mesh.rig(), name),
    /** Starts these hosts in one space. The first creates it and runs its server. Each of the others has a `link` to it that can be cut. */
    async of(...names) {
      const hosts = await Promise.all(names.map(mesh.host));
      await hosts[0].call('mesh.init', { name: names[0], listen: `${mesh.port}` });
      await hosts[0].call('mesh.serve');
      for (const host of hosts.slice(1)) await mesh.join(hosts[0], host);
      await mesh.allOnline(hosts);
      return hosts;
    },
    async join(inviter, host, link = undefined) {
      const { file } = await inviter.call('mesh.invite', { name: host.name, file: join(host.rig.home, 'invitation') });
      host.link = link ?? (await relay(mesh.port));
      if (!link) closers.push(host.link.close);
      await host.call('mesh.join', { invitation: file, url: link ? undefined : `127.0.0.1:${host.link.port}` });
    },
    async allOnline(hosts) {
      for (const host of hosts)
        await expect
          .poll(host.peers)
          .toEqual(hosts.flatMap(({ name }) => (name === host.name ? [] : `${name} online`)).sort());
    },
    /** A bare client with a member's credentials. `refused` has what the server did not let it do. */
    async client(file) {
      const open = await Connection.open(JSON.parse(readFileSync(file, 'utf8')));
      const refused = [];
      void (async () => {
        for await (const { type, error } of open.core.status()) if (type === 'error') refused.push(error.subject);
      })();
      closers.push(() => open.core.close());
      return Object.assign(open, { refused });
    },
    async dispose() {
      const logged = rigs.map((rig) => rig.logs()).join('');
      await Promise.all(closers.map((close) => close()));
      for (const rig of rigs) rig.dispose();
      return logged;
    },
  };
  return mesh;
}

export const meshFixture = {
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  mesh: async ({}, use) => {
    const mesh = await createMesh();
    await use(mesh);
    expect(await mesh.dispose()).toBe('');
  },
};

export const test = base.extend(meshFixture);
