// A member's credentials. An invitation holds them, and a host that joins keeps a copy in the same format.
import { readFileSync, statSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { meshNameSchema } from '../../../shared/contract/mesh/inputs';
import { parseJson } from '../../platform/lines';

const MAX_FILE_BYTES = 1_000_000;

/** A guest's role, and the channels that it may post to. */
export const guestRightsSchema = z.object({ role: z.string().optional(), publish: z.array(z.string()) });

/** A stored format. An open space needs no secret. */
const credentialsSchema = z.object({
  version: z.literal(1),
  space: meshNameSchema,
  name: meshNameSchema,
  servers: z.array(z.string()).min(1),
  /** The seed of an nkey. */
  seed: z.string().optional(),
  /** The text of a `.creds` file. */
  creds: z.string().optional(),
  user: z.string().optional(),
  password: z.string().optional(),
  /** The certificate to verify the server against, instead of the system's authorities. */
  ca: z.string().optional(),
  /** Only for a guest. */
  agent: guestRightsSchema.optional(),
});
export type Credentials = z.output<typeof credentialsSchema>;

export const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '[::1]' || (isIPv4(host) && host.startsWith('127.'));

/** Without the brackets of an IPv6 address. */
export const bareHost = (host: string): string => host.replace(/[[\]]/g, '');

export function serverAddress(given: string): URL {
  const url = URL.parse(given.includes('://') ? given : `nats://${given}`.toLowerCase());
  if (!url?.hostname || !/^(nats|tls):$/.test(url.protocol))
    throw new MusterError('invalid', "A server's address must be such as nats://127.0.0.1:4222 or tls://name:4222.");
  return url;
}

export function needsTls({ servers }: Credentials): boolean {
  return servers.map(serverAddress).some(({ protocol, hostname }) => protocol === 'tls:' || !isLoopback(hostname));
}

/** Throws if a server beyond loopback would be used without a secret. */
export function requireSafe(credentials: Credentials): Credentials {
  const { servers, seed, creds, user } = credentials;
  const external = servers.map(serverAddress).find(({ hostname }) => !isLoopback(hostname));
  if (external && !(seed || creds || user))
    throw new MusterError('forbidden', `${external.hostname} is beyond loopback, where a space needs credentials.`);
  return credentials;
}

export function readSmallFile(path: string): string {
  try {
    const found = statSync(path);
    if (found.isFile() && found.size <= MAX_FILE_BYTES) return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new MusterError('unreadable', code === 'ENOENT' ? `There is no file ${path}.` : `${path} cannot be read.`);
  }
  throw new MusterError('invalid', `${path} must be a file of at most 1 MB.`);
}

export function readCredentials(path: string): Credentials {
  const { data } = credentialsSchema.safeParse(parseJson(readSmallFile(path)));
  if (!data) throw new MusterError('invalid', `${path} is not a file that \`muster mesh invite\` has made.`);
  return data;
}

/** Reads a NATS `.creds` file, or a file with an nkey's seed. */
export function readSecret(path: string): Pick<Credentials, 'seed' | 'creds'> {
  const text = readSmallFile(path).replaceAll('\r\n', '\n');
  if (text.includes('NATS USER JWT')) return { creds: `${text.trim()}\n` };
  const [seed] = /\bSU[A-Z2-7]{56}\b/.exec(text) ?? [];
  if (!seed) throw new MusterError('invalid', `${path} is neither a NATS .creds file nor a user's nkey seed.`);
  return { seed };
}

/** Parses comma-separated URLs, which may hold a user and a password, or a token. */
export function parseServers(urls: string): Pick<Credentials, 'servers' | 'user' | 'password'> {
  const all = urls.split(',').map((url) => serverAddress(url.trim()));
  const { username, password } = all.find((url) => url.username) ?? {};
  return {
    servers: all.map(({ protocol, host }) => `${protocol}//${host}`),
    ...(username && { user: decodeURIComponent(username), password: decodeURIComponent(password ?? '') }),
  };
}
