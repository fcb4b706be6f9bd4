// @module-tag full

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect } from 'vitest';
import { newKey } from '../../electron/features/mesh/nats.ts';
import { reservePort } from '../../electron/platform/ports.ts';
import { certificate, printed, test } from '../rig/mesh.ts';
import { isAlive, readProc } from '../rig/rig.ts';
import { QUICK } from '../rig/tiers.ts';
import { WAIT_MS } from '../rig/waiting.ts';

const ROOT = 'muster.v1.muster';
const MAIL = 'MUSTER_V1_muster_MAIL';
const modeOf = (path) => statSync(path).mode & 0o777;

test('from the command alone: init, serve, invite, join, revoke', QUICK, async ({ mesh }) => {
  const [a, b] = await Promise.all(['a', 'b'].map(mesh.host));
  expect(await a.rig.muster('mesh')).toEqual({ access: {}, ssh: {}, unsent: 0 });
  expect(existsSync(join(a.rig.env.MUSTER_HOME, 'mesh'))).toBe(false);
  expect((await a.rig.run(['status', 'x@b'])).stderr).toMatch(/^This host is in no mesh/);

  const { server } = await a.rig.muster('mesh', 'init', '--name', 'A', '--listen', `${mesh.port}`);
  expect(JSON.parse(readFileSync(server.config, 'utf8')).listen).toBe(`127.0.0.1:${mesh.port}`);
  const { file } = await a.rig.muster('mesh', 'invite', 'b');
  expect((await a.rig.run(['mesh', 'invite', 'b', '--out', 'again'])).stderr).toMatch(
    /^b is a member of muster already/,
  );
  const serving = a.rig.spawn('mesh', 'serve');
  const [, pid] = /ready: pid (\d+)/.exec(await printed(serving, /ready: pid \d+,/));
  expect((await a.rig.run(['mesh', 'serve'])).stderr).toMatch(/running already/);
  expect(readProc(pid, 'cmdline')).toContain('nats-server');

  // As it arrives from a mail program on Windows.
  b.rig.write('invitation', `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}\r\n`);
  expect((await b.rig.muster('mesh', 'join', 'invitation')).mesh).toMatchObject({ name: 'b', isConnected: true });
  await mesh.allOnline([a, b]);
  const secrets = [file, server.config, ...[a, b].map(({ rig }) => join(rig.env.MUSTER_HOME, 'mesh/credentials.json'))];
  expect(secrets.map(modeOf)).toEqual([0o600, 0o600, 0o600, 0o600]);
  expect(readFileSync(server.config, 'utf8')).not.toMatch(/SU[A-Z2-7]{56}/);
  expect((await a.rig.run(['mesh'])).stdout).toMatch(/^b +online +look +look$/m);

  await a.rig.muster('mesh', 'revoke', 'b');
  expect(await a.peers()).toEqual([]);
  await expect.poll(async () => (await b.rig.muster('doctor')).problems.join()).toMatch(/may have been revoked/);
  await b.rig.muster('mesh', 'leave');
  expect((await b.rig.run(['mesh', 'join', file])).stderr).toMatch(/refuses the credentials of b/);

  serving.kill();
  expect(await once(serving, 'exit')).toEqual([0, null]);
  expect(isAlive(pid)).toBe(false);
});

test('beyond loopback a space needs keys and TLS, and an open one stays on loopback', async ({ mesh }) => {
  const [a, b] = await Promise.all(['a', 'b'].map(mesh.host));
  const tls = certificate(a.rig.home, '127.0.0.1');
  const everywhere = { name: 'a', listen: `0.0.0.0:${mesh.port}`, url: '127.0.0.1' };
  expect(await a.refuses('mesh.init', everywhere)).toMatch(/^forbidden: Beyond loopback the server needs TLS/);
  expect(await a.refuses('mesh.init', { ...everywhere, tls, isOpen: true })).toMatch(
    /open, which is for loopback only/,
  );
  expect(await a.refuses('mesh.init', { ...everywhere, tls, url: 'far.invalid' })).toMatch(/not a certificate for far/);
  expect(await b.refuses('mesh.join', { url: 'nats://far.invalid' })).toMatch(
    /beyond loopback, where a space needs cred/,
  );
  expect(await b.refuses('mesh.join', { invitation: tls.cert })).toMatch(
    /is not a file that `muster mesh invite` has made/,
  );
  expect((await a.call('mesh.status')).server).toBeUndefined();

  await a.call('mesh.init', { name: 'a', listen: `${mesh.port}`, isOpen: true });
  await a.call('mesh.serve');
  // An address that asks for TLS never falls back to a server with none.
  expect(await b.refuses('mesh.join', { url: `tls://127.0.0.1:${mesh.port}`, name: 'b' })).toMatch(/needs TLS/);
  await b.call('mesh.join', { url: `127.0.0.1:${mesh.port}`, name: 'b' });
  await mesh.allOnline([a, b]);
  await b.call('mesh.leave');
  await expect.poll(a.peers).toEqual([]);
});

test('a server with TLS is checked against the certificate in the invitation', async ({ mesh }) => {
  const [a, b] = await Promise.all(['a', 'b'].map(mesh.host));
  await a.call('mesh.init', { name: 'a', listen: `${mesh.port}`, tls: certificate(a.rig.home, '127.0.0.1') });
  await a.call('mesh.serve');
  const { file: invitation } = await a.call('mesh.invite', { name: 'b', file: join(b.rig.home, 'invitation') });
  const { cert: ca } = certificate(b.rig.home, '127.0.0.1');
  expect(await b.refuses('mesh.join', { invitation, ca })).toMatch(/needs TLS with a certificate that is trusted/);
  await b.call('mesh.join', { invitation });
  await mesh.allOnline([a, b]);
});

test('the server refuses a host that speaks as another, reads its mail or looks into another space', async ({
  mesh,
}) => {
  const [a, b] = await mesh.of('a', 'b');
  await b.agent('worker');
  await b.allow('a');
  await a.sees('worker@b idle');
  await a.call('mesh.init', { space: 'other' });
  const invite = async (name, space) =>
    mesh.client((await a.call('mesh.invite', { name, space, file: join(a.rig.home, name) })).file);
  const [rogue, stranger] = [await invite('rogue', 'muster'), await invite('stranger', 'other')];
  await b.quit();
  await a.send('worker@b', 'A secret');

  const forged = JSON.stringify({ id: 'x', to: 'worker', text: 'Forged' });
  const spoken = [
    'presence.a',
    'call.b.a',
    'reply.a.b.1',
    'news.a.b',
    'mail.b.message.a',
    'common.channel.general.post.a',
  ]
    .map((subject) => `${ROOT}.${subject}`)
    .concat(
      `$JS.API.CONSUMER.MSG.NEXT.${MAIL}.b`,
      `$JS.API.CONSUMER.CREATE.${MAIL}.rogue.${ROOT}.mail.b.>`,
      `$JS.API.CONSUMER.DURABLE.CREATE.${MAIL}.rogue`,
      `$JS.API.STREAM.MSG.GET.${MAIL}`,
      `$JS.API.STREAM.PURGE.${MAIL}`,
      `$JS.ACK.${MAIL}.b.1.1.1.1.0`,
    );
  const heard = [`${ROOT}.mail.b.>`, `${ROOT}.call.b.*`, `${ROOT}.reply.a.>`, '_INBOX.b.>', '>'];
  for (const subject of spoken) rogue.core.publish(subject, forged);
  for (const subject of heard) rogue.core.subscribe(subject, { callback: () => {} });
  await expect.poll(() => rogue.refused).toEqual([...spoken, ...heard]);

  // The subject that it may use, with another's filter inside.
  const config = { durable_name: 'rogue', name: 'rogue', ack_policy: 'explicit', filter_subject: `${ROOT}.mail.b.>` };
  const own = `$JS.API.CONSUMER.CREATE.${MAIL}.rogue.${ROOT}.mail.rogue.>`;
  const answer = await rogue.core.request(own, JSON.stringify({ stream_name: MAIL, config }), { timeout: WAIT_MS });
  expect(answer.json().error.description).toMatch(/did not match filtered subject/);

  // Its own mail, which it has the server deliver to where only `a` may publish.
  await rogue.consumer('rogue', { stream: MAIL, filter: `${ROOT}.mail.rogue.>` });
  await rogue.streams.publish(`${ROOT}.mail.rogue.message.rogue`, forged, { timeout: WAIT_MS });
  rogue.core.publish(`$JS.API.CONSUMER.MSG.NEXT.${MAIL}.rogue`, '1', { reply: `${ROOT}.mail.b.message.a` });
  await rogue.core.flush();

  // The owner of another space may do anything in its own account, and still hears nothing of this one.
  const plan = JSON.parse(a.rig.read(join(a.rig.env.MUSTER_HOME, 'mesh/spaces.json')));
  const credentials = { version: 1, space: 'other', name: 'owner', servers: [plan.url], seed: plan.spaces[1].key.seed };
  a.rig.write('owner', JSON.stringify(credentials));
  const owner = await mesh.client(join(a.rig.home, 'owner'));
  const subjects = [];
  owner.core.subscribe('muster.>', { callback: (_, { subject }) => void subjects.push(subject) });
  const manager = await jetstreamManager(owner.core);
  expect((await manager.streams.names().next()).sort()).toEqual(['MUSTER_V1_other_COMMON', 'MUSTER_V1_other_MAIL']);

  await b.boot();
  await a.send('worker@b', 'The last');
  await expect.poll(() => b.mail('worker')).toEqual(['user@a says A secret', 'user@a says The last']);
  stranger.core.publish('muster.v1.other.presence.stranger', '{}');
  await expect.poll(() => subjects).toEqual(['muster.v1.other.presence.stranger']);
});

test("an existing cluster works by its addresses and credentials, and outlasts a server's end", async ({ mesh }) => {
  const [a, b] = await Promise.all(['a', 'b'].map(mesh.host));
  const key = newKey();
  b.rig.write('b.nk', `${key.seed}\r\n`);
  const permissions = await b.rig.muster('mesh', 'permissions', 'b', '--space', 'works');
  const users = [
    { user: 'admin', password: 'made up' },
    { nkey: key.publicKey, permissions },
  ];
  const nodes = await Promise.all(
    [0, 1, 2].map(async (at) => ({ at, port: await reservePort(), route: await reservePort() })),
  );
  const servers = nodes.map(({ at, port, route }) => {
    const cluster = {
      name: 'own',
      listen: `127.0.0.1:${route}`,
      routes: nodes.map((node) => `nats://127.0.0.1:${node.route}`),
    };
    const accounts = { works: { jetstream: 'enabled', users } };
    const jetstream = { store_dir: join(a.rig.root, `store${at}`) };
    a.rig.write(
      `${at}.conf`,
      JSON.stringify(
        { server_name: `n${at}`, listen: `127.0.0.1:${port}`, cluster, accounts, jetstream },
        undefined,
        2,
      ),
    );
    return spawn('/usr/sbin/nats-server', ['-c', join(a.rig.home, `${at}.conf`)], { env: a.rig.env });
  });
  await Promise.any(servers.map((server) => printed(server, /metadata leader/)));
  const urls = (secret) => nodes.map(({ port }) => `nats://${secret}127.0.0.1:${port}`).join();
  expect(await a.refuses('mesh.join', { url: urls('admin:wrong@'), space: 'works' })).toMatch(
    /refuses the credentials/,
  );
  const joined = await a.rig.run([
    'mesh',
    'join',
    '--url',
    urls('admin:made%20up@'),
    '--space',
    'works',
    '--name',
    'a',
  ]);
  expect(joined.stdout).toMatch(/^This host is a in the space works/);
  expect(joined.stdout).not.toContain('made');
  await expect.poll(async () => (await a.call('mesh.status')).mesh.isConnected).toBe(true);
  await b.rig.muster('mesh', 'join', '--url', urls(''), '--creds', 'b.nk', '--space', 'works', '--name', 'b');
  await b.agent('worker');
  await b.allow('a');
  await a.sees('worker@b idle');

  const admin = await connect({ servers: `127.0.0.1:${nodes[0].port}`, user: 'admin', pass: 'made up' });
  const { config, cluster } = await (await jetstreamManager(admin)).streams.info('MUSTER_V1_works_MAIL');
  await admin.close();
  expect(config.num_replicas).toBe(3);
  await a.send('worker@b', 'Before');
  servers[Number(cluster.leader.slice(1))].kill('SIGKILL');
  await a.send('worker@b', 'After');
  await expect.poll(() => b.mail('worker')).toEqual(['user@a says Before', 'user@a says After']);
});
