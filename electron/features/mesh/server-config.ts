// What `mesh init` and `mesh invite` have decided, and the nats-server configuration that follows from it.
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Guest } from '../../../shared/contract/mesh/inputs';
import { bareHost, isLoopback, readSmallFile, serverAddress } from './credentials';
import { Subjects } from './subjects';

/** Not NATS's own 4222, which a server of the system's may have. */
const DEFAULT_PORT = '14222';
/** The user whom the server takes a client with no credentials for. */
const ANYONE = 'anyone';

export interface Listening {
  listen: string;
  url: string;
  tls?: { cert: string; key: string; ca?: string };
}

export interface Space {
  name: string;
  /** The space's own key, which alone may make its streams. An open space has none. */
  key?: { seed: string; publicKey: string };
  /** The member that this host is, or was. */
  founder?: string;
  /** What the members are yet to be told, as the server was not running. */
  untold?: { id: string; kind: 'invited' | 'gone'; member: string; role?: string }[];
  /** Their seeds are only in their own files. */
  members: { name: string; publicKey?: string; guest?: Guest }[];
}

/** A stored format. */
export interface ServerPlan extends Listening {
  spaces: Space[];
}

/** What is not given stays as it was, but that a move to loopback ends TLS. */
export function listeningFor(wanted: CommandParams<'mesh.init'>, before: Listening | undefined): Listening {
  const { listen = before?.listen ?? '127.0.0.1' } = wanted;
  const address = serverAddress(/^\d+$/.test(listen) ? `127.0.0.1:${listen}` : listen);
  const port = address.port || DEFAULT_PORT;
  const isToLoopback = wanted.listen !== undefined && isLoopback(address.hostname);
  const { tls = isToLoopback ? undefined : before?.tls, url = wanted.listen ? undefined : before?.url } = wanted;
  if (!isLoopback(address.hostname) && !tls)
    throw new MusterError(
      'forbidden',
      'Beyond loopback the server needs TLS: a certificate and its key (--tls-cert, --tls-key).',
    );
  if (tls) readSmallFile(tls.key);
  const isEverywhere = ['0.0.0.0', '[::]'].includes(address.hostname);
  const found = serverAddress(url ?? (isEverywhere ? hostname() : address.hostname));
  if (!tls && !isLoopback(found.hostname))
    throw new MusterError('forbidden', `${found.hostname} is beyond loopback, where the server needs TLS.`);
  if (tls) requireCertificate(tls.cert, found.hostname);
  return {
    listen: `${address.hostname}:${port}`,
    url: `${tls ? 'tls' : 'nats'}://${found.hostname}:${found.port || port}`,
    tls,
  };
}

function requireCertificate(path: string, host: string): void {
  const text = readSmallFile(path);
  if (!text.includes('BEGIN CERTIFICATE')) throw new MusterError('invalid', `${path} is not a certificate in PEM.`);
  const certificate = new X509Certificate(text);
  if (!(isIP(bareHost(host)) ? certificate.checkIP(bareHost(host)) : certificate.checkHost(host)))
    throw new MusterError('invalid', `${path} is not a certificate for ${host}; give the name that it has with --url.`);
}

/** What members check the server against: the authority, or a certificate that signs itself. */
export function authorityOf({ tls }: Listening): string | undefined {
  if (!tls) return undefined;
  const certificate = new X509Certificate(readSmallFile(tls.ca ?? tls.cert));
  return tls.ca || certificate.issuer === certificate.subject ? certificate.toString() : undefined;
}

export function requireSound({ listen, spaces }: ServerPlan): void {
  const open = spaces.filter(({ key }) => !key);
  if (open.length > 0 && !isLoopback(serverAddress(listen).hostname))
    throw new MusterError('forbidden', `The space ${open[0]?.name} is open, which is for loopback only.`);
  if (open.length > 1) throw new MusterError('invalid', `A server has one open space at most: ${open[0]?.name}.`);
}

/** A space is an account, which is what keeps spaces from seeing each other. */
function accountOf({ name: space, key, members }: Space): object {
  const subjects = new Subjects(space);
  const keyed = members.map(({ name, publicKey, guest }) => ({
    nkey: publicKey,
    permissions: subjects.permissions(name, guest),
  }));
  return { jetstream: 'enabled', users: key ? [{ nkey: key.publicKey }, ...keyed] : [{ user: ANYONE }] };
}

/** nats-server reads JSON. */
export function configOf({ listen, tls, spaces }: ServerPlan, folder: string): object {
  return {
    listen,
    pid_file: join(folder, 'server.pid'),
    jetstream: { store_dir: join(folder, 'store') },
    tls: tls && { cert_file: tls.cert, key_file: tls.key },
    no_auth_user: spaces.some(({ key }) => !key) ? ANYONE : undefined,
    accounts: Object.fromEntries(spaces.map((space) => [`muster-${space.name}`, accountOf(space)])),
  };
}
