// Links between hosts that a test can cut: real ones between network namespaces, or relays on loopback.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';

export const canMakeNamespaces = () =>
  spawnSync('unshare', ['--net', 'ip', 'link', 'add', 'a', 'type', 'veth', 'peer', 'name', 'b']).status === 0;

/** Passes connections on to a port on loopback. While it is cut it loses every byte, as a dead link does. */
export async function relay(port, where: object = { port: 0, host: '127.0.0.1' }) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('data', (data) => isCut || to.write(data));
      from.on('error', () => {}).on('close', () => sockets.delete(from) && !isCut && to.end());
    }
  }).listen(where);
  await once(server, 'listening');
  const drop = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: server.address().port,
    cut() {
      isCut = true;
    },
    restore() {
      drop();
      isCut = false;
    },
    close() {
      drop();
      server.close();
    },
  };
}

const MODEL_RELAY = `
  const net = require('node:net');
  const [port, path] = process.argv.slice(1);
  const pass = (near, far) => near.on('error', () => {}).pipe(far.on('error', () => {})).pipe(near);
  net.createServer((near) => pass(near, net.connect(path))).listen(Number(port), '127.0.0.1', () => console.log());
`;

/** A network of the rig's own, with its model on its loopback. It ends with the rig's processes. */
export async function namespaceFor(rig) {
  const [port, path] = [new URL(rig.model.url).port, join(rig.root, 'model.sock')];
  const outer = await relay(Number(port), { path });
  const script = 'ip link set lo up && exec "$@"';
  const holder = spawn(
    'unshare',
    ['--net', 'sh', '-c', script, 'sh', process.execPath, '-e', MODEL_RELAY, port, path],
    {
      env: { ...rig.env, PATH: `${rig.env.PATH}:/usr/sbin` },
    },
  );
  await once(holder.stdout, 'data');
  const enter = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  const ip = (line) => execFileSync(enter[0], [enter[1], 'ip', ...line.split(' ')]);
  return { pid: holder.pid, enter, ip, close: outer.close };
}

export const HUB_ADDRESS = '10.77.0.1';

/** A cable from the hub, which has HUB_ADDRESS, to another namespace. */
export function cable(hub, leaf, number) {
  hub.ip(`address replace ${HUB_ADDRESS}/32 dev lo`);
  hub.ip(`link add to${number} type veth peer name eth0 netns ${leaf.pid}`);
  hub.ip(`address add 10.77.${number}.1/24 dev to${number}`);
  hub.ip(`link set to${number} up`);
  leaf.ip(`address add 10.77.${number}.2/24 dev eth0`);
  leaf.ip('link set eth0 up');
  leaf.ip(`route add ${HUB_ADDRESS} via 10.77.${number}.1`);
  return { cut: () => hub.ip(`link set to${number} down`), restore: () => hub.ip(`link set to${number} up`) };
}
