import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { errorData, type Reply } from '../../../shared/contract/errors';
import { boundOwnHeap } from '../../platform/heap';
import { parseJson, readLines, writeJsonLine } from '../../platform/lines';
import { openLog } from '../../platform/log';
import { privateFolder, socketPath } from '../../platform/paths';
import { KEEPER_SOCKETS, type KeeperFrame, type KeeperRequest, MAX_FRAME_CHARS } from '../protocol';
import { Callbacks } from './callbacks';
import { Keeper } from './keeper';

/** A host that died right after starting the keeper never connects. */
const FIRST_HOST_MS = 30_000;

const home = process.argv[2];
if (!home) throw new Error('The keeper takes the data folder as its argument.');

const log = openLog(home, 'keeper');
// Every agent ends with this process, so no single fault may end it.
process.on('uncaughtException', (error) => log('Uncaught', error));

const spillFolder = join(privateFolder(join(home, 'journals')), KEEPER_SOCKETS[0]);
rmSync(spillFolder, { recursive: true, force: true });

let host: Socket | undefined;
const send = (frame: KeeperFrame): void => host && writeJsonLine(host, frame);
const callbacks = new Callbacks();
const keeper = new Keeper(callbacks, privateFolder(spillFolder), send);

function perform({ method, params }: KeeperRequest): Reply<unknown> {
  try {
    if (!Object.hasOwn(keeper.methods, method)) throw new Error('The keeper has no such method.');
    return { value: (keeper.methods[method] as (params: object) => unknown)(params) };
  } catch (error) {
    return { error: errorData(error) };
  }
}

function exitIfUnneeded(): void {
  if (!host && keeper.isEmpty) process.exit(0);
}

function serve(socket: Socket): void {
  // Only the holder of the home's lock connects, so an earlier connection is a dead host's.
  host?.destroy();
  keeper.hostLeft();
  host = socket;
  callbacks.setHasHost(true);
  callbacks.tools.setHost(send);
  socket.on('error', () => socket.destroy());
  socket.on('close', () => {
    if (host !== socket) return;
    host = undefined;
    callbacks.setHasHost(false);
    callbacks.tools.setHost(undefined);
    keeper.hostLeft();
    exitIfUnneeded();
  });
  const onLine = (line: string): void => {
    const request = parseJson(line) as KeeperRequest | undefined;
    if (!request) return log('Skipped a frame that is not JSON');
    const reply = perform(request);
    if (request.id !== undefined) send({ event: 'reply', id: request.id, reply });
  };
  readLines(socket, MAX_FRAME_CHARS, onLine, () => socket.destroy());
}

await callbacks.listen();
const path = socketPath(home, KEEPER_SOCKETS[0]);
rmSync(path, { force: true });
await once(createServer(serve).listen(path), 'listening');
chmodSync(path, 0o600);
boundOwnHeap();
setTimeout(exitIfUnneeded, FIRST_HOST_MS);
process.stdout.on('error', () => {}).write('ready\n');
