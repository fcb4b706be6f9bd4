// What `mesh init` and `mesh invite` have set up, and the nats-server configuration that is generated from it.
import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { bareHost, guestRightsSchema, isLoopback, readSmallFile, serverAddress } from '../credentials';
import { Subjects } from '../subjects';

/** Not the usual 4222, which another NATS server on this machine may use. */
const DEFAULT_PORT = '14222';
/** The user that the server assigns to a client with no credentials. */
const ANONYMOUS_USER = 'anyone';

const listenSettingsSchema = z.object({
  listen: z.string(),
  url: z.string(),
  tls: z.object({ cert: z.string(), key: z.string(), ca: z.string().optional() }).optional(),
});
type ListenSettings = z.infer<typeof listenSettingsSchema>;

const spaceSchema = z.object({
  name: z.string(),
  /** The owner's key, which is the only one that may create the space's streams. An open space has none. */
  key: z.object({ seed: z.string(), publicKey: z.string() }).optional(),
  /** Only their public keys are here. Each seed is in that member's invitation. */
  members: z.array(
    z.object({ name: z.string(), publicKey: z.string().optional(), guest: guestRightsSchema.optional() }),
  ),
  /** The name under which this host is, or was, a member. */
  founder: z.string().optional(),
  /** Invitations and revocations that have not been published yet, because the server was not running. */
  untold: z
    .array(
      z.object({ id: z.string(), kind: z.enum(['invited', 'gone']), member: z.string(), role: z.string().optional() }),
    )
    .optional(),
});
export type Space = z.infer<typeof spaceSchema>;

/** The file `spaces.json`. A stored format. */
export const serverSettingsSchema = listenSettingsSchema.extend({ spaces: z.array(spaceSchema) });
export type ServerSettings = z.infer<typeof serverSettingsSchema>;

/** A setting that is not given keeps its value, except that a move to loopback turns TLS off. */
export function listenSettingsFor(
  wanted: CommandParams<'mesh.init'>,
  before: ListenSettings | undefined,
): ListenSettings {
  const { listen = before?.listen ?? '127.0.0.1' } = wanted;
  const address = serverAddress(/^\d+$/.test(listen) ? `127.0.0.1:${listen}` : listen);
  const port = address.port || DEFAULT_PORT;
  const movesToLoopback = wanted.listen !== undefined && isLoopback(address.hostname);
  const { tls = movesToLoopback ? undefined : before?.tls, url = wanted.listen ? undefined : before?.url } = wanted;
  if (!isLoopback(address.hostname) && !tls)
    throw new MusterError(
      'forbidden',
      'Beyond loopback the server needs TLS: a certificate and its key (--tls-cert, --tls-key).',
    );
  if (tls) readSmallFile(tls.key);
  const isEveryInterface = ['0.0.0.0', '[::]'].includes(address.hostname);
  const advertised = serverAddress(url ?? (isEveryInterface ? hostname() : address.hostname));
  if (!tls && !isLoopback(advertised.hostname))
    throw new MusterError('forbidden', `${advertised.hostname} is beyond loopback, where the server needs TLS.`);
  if (tls) requireCertificate(tls.cert, advertised.hostname);
  return {
    listen: `${address.hostname}:${port}`,
    url: `${tls ? 'tls' : 'nats'}://${advertised.hostname}:${advertised.port || port}`,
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

/** The certificate that members verify the server against: the given authority's, or the server's if it is self-signed. */
export function authorityOf({ tls }: ListenSettings): string | undefined {
  if (!tls) return undefined;
  const certificate = new X509Certificate(readSmallFile(tls.ca ?? tls.cert));
  return tls.ca || certificate.issuer === certificate.subject ? certificate.toString() : undefined;
}

export function checkOpenSpaces({ listen, spaces }: ServerSettings): void {
  const open = spaces.filter(({ key }) => !key);
  if (open.length > 0 && !isLoopback(serverAddress(listen).hostname))
    throw new MusterError('forbidden', `The space ${open[0]?.name} is open, which is for loopback only.`);
  if (open.length > 1) throw new MusterError('invalid', `A server has one open space at most: ${open[0]?.name}.`);
}

/** Each space is a NATS account, which isolates it from the others. */
function accountOf({ name: space, key, members }: Space): object {
  const subjects = new Subjects(space);
  const users = members.map(({ name, publicKey, guest }) => ({
    nkey: publicKey,
    permissions: subjects.permissions(name, guest),
  }));
  return { jetstream: 'enabled', users: key ? [{ nkey: key.publicKey }, ...users] : [{ user: ANONYMOUS_USER }] };
}

/** nats-server accepts its configuration as JSON. */
export function natsConfigOf({ listen, tls, spaces }: ServerSettings, folder: string): object {
  return {
    listen,
    pid_file: join(folder, 'server.pid'),
    jetstream: { store_dir: join(folder, 'store') },
    tls: tls && { cert_file: tls.cert, key_file: tls.key },
    no_auth_user: spaces.some(({ key }) => !key) ? ANONYMOUS_USER : undefined,
    accounts: Object.fromEntries(spaces.map((space) => [`muster-${space.name}`, accountOf(space)])),
  };
}
