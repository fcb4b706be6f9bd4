import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { at, GUESTS, splitAddress } from '../../../../shared/contract/address';
import type { CommandParams, CommandResults } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import type { Guest } from '../../../../shared/contract/mesh/inputs';
import type { ServerInfo } from '../../../../shared/contract/mesh/schemas';
import { listed } from '../../../../shared/util/text';
import { parseJson } from '../../../platform/lines';
import { privateFolder } from '../../../platform/paths';
import { writePrivateJson } from '../../../platform/private-file';
import { serial } from '../../../platform/serial';
import type { Credentials } from '../credentials';
import type { Connection } from '../nats';
import { Subjects } from '../subjects';
import type { NatsServer } from './nats-server';
import {
  authorityOf,
  checkOpenSpaces,
  listenSettingsFor,
  natsConfigOf,
  type ServerSettings,
  type Space,
  serverSettingsSchema,
} from './settings';

/** The server does not signal when it has started or reloaded, so connecting is retried for this long. */
const SERVER_TIMEOUT_MS = 15_000;
const RETRY_MS = 50;

/** The spaces that this machine's server has, and their members. */
export class Spaces {
  private readonly server: NatsServer;
  private readonly folder: string;
  private readonly path: string;
  /** A change waits between reading the settings and saving them, so two at once would lose one. */
  private readonly withLock = serial();

  constructor(server: NatsServer) {
    this.server = server;
    this.folder = dirname(this.server.configPath);
    this.path = join(this.folder, 'spaces.json');
  }

  info(): ServerInfo | undefined {
    const settings = this.read();
    const spaces = settings?.spaces.map(({ name, key, members }) => ({
      name,
      isOpen: !key,
      members: members.map((member) => member.name),
    }));
    return settings && spaces && { url: settings.url, config: this.server.configPath, pid: this.server.pid, spaces };
  }

  requireSettings(): ServerSettings {
    const settings = this.read();
    if (!settings) throw new MusterError('not-found', 'No space was made on this host; `muster mesh init` makes one.');
    return settings;
  }

  /** With a `host`, also returns credentials for this host. They replace any that it had before it left the space. */
  init(wanted: CommandParams<'mesh.init'>, host: string | undefined): Promise<Credentials | undefined> {
    return this.withLock(async () => {
      const { newKey } = await import('../nats');
      const before = this.read();
      const isMoving = Boolean(wanted.listen || wanted.url || wanted.tls);
      const known = before?.spaces.find(({ name }) => name === wanted.space);
      if (known && !isMoving && !host) throw new MusterError('name-taken', `The space ${known.name} exists already.`);
      if (isMoving && this.server.pid)
        throw new MusterError('in-use', 'Stop the server before changing how it listens: `muster mesh serve --stop`.');
      const space: Space = known ?? { name: wanted.space, key: wanted.isOpen ? undefined : newKey(), members: [] };
      const listening = before && !isMoving ? before : listenSettingsFor(wanted, before);
      const settings = { ...listening, spaces: [...(before?.spaces ?? []), ...(known ? [] : [space])] };
      checkOpenSpaces(settings);
      if (host) {
        space.members = space.members.filter(({ name }) => name !== space.founder);
        space.founder = wanted.name ?? space.founder ?? host;
      }
      const credentials = host ? await this.addMember(settings, space, space.founder ?? host, undefined) : undefined;
      if (!this.save(settings)) return credentials;
      await this.prepare();
      if (credentials) await this.waitUntilAccepted(credentials);
      return credentials;
    });
  }

  /** The server's current address, for a member that was invited before the server moved. */
  address(): Pick<Credentials, 'servers' | 'ca'> {
    const settings = this.requireSettings();
    return { servers: [settings.url], ca: authorityOf(settings) };
  }

  /** Waits for the server, creates each space's streams, and publishes the pending invitations and revocations. */
  async prepare(signal?: AbortSignal): Promise<void> {
    const settings = this.requireSettings();
    for (const space of settings.spaces)
      await this.withConnection(
        this.ownerCredentials(settings, space),
        (connection) => this.prepareSpace(connection, space),
        signal,
      );
    const published = new Set(settings.spaces.flatMap(({ untold = [] }) => untold.map(({ id }) => id)));
    const current = this.requireSettings();
    for (const space of current.spaces) space.untold = space.untold?.filter(({ id }) => !published.has(id));
    if (published.size > 0) writePrivateJson(this.path, current);
  }

  private async prepareSpace(connection: Connection, { name, untold = [] }: Space): Promise<void> {
    await connection.createStreams();
    for (const { id, kind, member, role } of untold) {
      if (kind === 'gone') await connection.deleteMember(member);
      const payload = JSON.stringify(kind === 'gone' ? { id, isRevoked: true } : { id, role });
      await connection.streams.publish(new Subjects(name).membership(kind, member), payload, { msgID: id });
    }
  }

  invite({ name, space: wanted, file, guest }: CommandParams<'mesh.invite'>): Promise<CommandResults['mesh.invite']> {
    return this.withLock(async () => {
      const settings = this.requireSettings();
      const space = this.find(settings, wanted);
      if (guest && !space.key)
        throw new MusterError('unsupported', `The space ${space.name} is open, so its server cannot limit a guest.`);
      const credentials = await this.addMember(settings, space, name, guest);
      try {
        writeFileSync(file, `${JSON.stringify(credentials, undefined, 2)}\n`, { mode: 0o600, flag: 'wx' });
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        throw new MusterError('invalid', code === 'EEXIST' ? `${file} exists already.` : `${file} cannot be written.`);
      }
      const member = guest ? at(name, GUESTS) : name;
      if (guest)
        space.untold = [...(space.untold ?? []), { id: randomUUID(), kind: 'invited', member, role: guest.role }];
      if (this.save(settings)) await this.waitUntilAccepted(credentials).then(() => guest && this.prepare());
      return { name: member, space: space.name, file };
    });
  }

  revoke({ name, space: wanted }: CommandParams<'mesh.revoke'>): Promise<{ name: string; space: string }> {
    return this.withLock(async () => {
      const settings = this.requireSettings();
      const space = this.find(settings, wanted);
      if (!space.key)
        throw new MusterError('unsupported', `The space ${space.name} is open to anyone on this machine.`);
      const member = space.members.find((one) => one.name === name || splitAddress(one.name).local === name);
      if (!member) throw new MusterError('not-found', `The space ${space.name} has no member ${name}.`);
      // The owner gets a new key. Once the server accepts that key, it has also dropped the member's.
      space.key = (await import('../nats')).newKey();
      space.members = space.members.filter((other) => other !== member);
      space.untold = [...(space.untold ?? []), { id: randomUUID(), kind: 'gone', member: member.name }];
      if (this.save(settings)) await this.prepare();
      return { name: member.name, space: space.name };
    });
  }

  private async addMember(
    settings: ServerSettings,
    space: Space,
    name: string,
    guest: Guest | undefined,
  ): Promise<Credentials> {
    if (space.members.some((member) => splitAddress(member.name).local === name))
      throw new MusterError(
        'name-taken',
        `${name} is a member of ${space.name} already; revoke it before inviting it again.`,
      );
    const key = space.key && (await import('../nats')).newKey();
    space.members.push({ name: guest ? at(name, GUESTS) : name, publicKey: key?.publicKey, guest });
    return { ...this.ownerCredentials(settings, space), name, seed: key?.seed, agent: guest };
  }

  private ownerCredentials(settings: ServerSettings, { name, key }: Space): Credentials {
    return {
      version: 1,
      space: name,
      name: 'owner',
      servers: [settings.url],
      seed: key?.seed,
      ca: authorityOf(settings),
    };
  }

  private waitUntilAccepted(credentials: Credentials): Promise<void> {
    return this.withConnection(credentials, () => {});
  }

  private async withConnection(
    credentials: Credentials,
    work: (connection: Connection) => unknown,
    signal?: AbortSignal,
  ): Promise<void> {
    const { Connection } = await import('../nats');
    for (const deadline = performance.now() + SERVER_TIMEOUT_MS; ; await delay(RETRY_MS, undefined, { signal })) {
      try {
        const connection = await Connection.open(credentials);
        await Promise.try(work, connection)
          .then(() => connection.core.flush())
          .finally(() => connection.core.close());
        return;
      } catch (error) {
        if (performance.now() > deadline) throw error;
      }
    }
  }

  private find({ spaces }: ServerSettings, wanted: string | undefined): Space {
    const space = wanted ? spaces.find(({ name }) => name === wanted) : spaces.length === 1 && spaces[0];
    if (space) return space;
    const cause = wanted ? `There is no space ${wanted} here` : 'Name the space with --space';
    throw new MusterError('not-found', `${cause}; this server has ${listed(spaces.map(({ name }) => name))}.`);
  }

  private read(): ServerSettings | undefined {
    if (!existsSync(this.path)) return undefined;
    const { data } = serverSettingsSchema.safeParse(parseJson(readFileSync(this.path, 'utf8')));
    if (!data) throw new MusterError('unreadable', `${this.path} is damaged; restore it from a backup.`);
    return data;
  }

  /** Returns true if the server is running, and has been told to reload. */
  private save(settings: ServerSettings): boolean {
    privateFolder(this.folder);
    writePrivateJson(this.path, settings);
    writePrivateJson(this.server.configPath, natsConfigOf(settings, this.folder));
    return this.server.reload();
  }
}
