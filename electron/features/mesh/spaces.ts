import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { at, GUESTS, splitAddress } from '../../../shared/contract/address';
import type { CommandParams, CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { Guest } from '../../../shared/contract/mesh/inputs';
import type { ServerInfo } from '../../../shared/contract/mesh/schemas';
import { listed } from '../../../shared/util/text';
import { privateFolder } from '../../platform/paths';
import { writePrivateJson } from '../../platform/private-file';
import type { Environment } from '../../platform/spawn';
import type { Credentials } from './credentials';
import type { Connection } from './nats';
import { Server } from './server';
import { authorityOf, configOf, listeningFor, requireSound, type ServerPlan, type Space } from './server-config';
import { Subjects } from './subjects';

/** A server that has just started, or been told to read its configuration again, gives no sign when it has. */
const ANSWER_MS = 15_000;
const TRY_AGAIN_MS = 50;

/** The spaces that this machine's server has, and their members. */
export class Spaces {
  readonly server: Server;
  private readonly folder: string;
  private readonly path: string;

  constructor(home: string, env: () => Promise<Environment>) {
    this.server = new Server(home, env);
    this.folder = dirname(this.server.config);
    this.path = join(this.folder, 'spaces.json');
  }

  info(): ServerInfo | undefined {
    const plan = this.read();
    const spaces = plan?.spaces.map(({ name, key, members }) => ({
      name,
      isOpen: !key,
      members: members.map((member) => member.name),
    }));
    return plan && spaces && { url: plan.url, config: this.server.config, pid: this.server.pid, spaces };
  }

  require(): ServerPlan {
    const plan = this.read();
    if (!plan) throw new MusterError('not-found', 'No space was made on this host; `muster mesh init` makes one.');
    return plan;
  }

  /** With a `host`, gives that one credentials, also anew for a space that it has left. */
  async init(wanted: CommandParams<'mesh.init'>, host: string | undefined): Promise<Credentials | undefined> {
    const { newKey } = await import('./nats');
    const before = this.read();
    const isMoving = Boolean(wanted.listen || wanted.url || wanted.tls);
    const known = before?.spaces.find(({ name }) => name === wanted.space);
    if (known && !isMoving && !host)
      throw new MusterError('name-taken', `The space ${known.name} has been made already.`);
    if (isMoving && this.server.pid)
      throw new MusterError('in-use', 'Stop the server before changing how it listens: `muster mesh serve --stop`.');
    const space: Space = known ?? { name: wanted.space, key: wanted.isOpen ? undefined : newKey(), members: [] };
    const listening = before && !isMoving ? before : listeningFor(wanted, before);
    const plan = { ...listening, spaces: [...(before?.spaces ?? []), ...(known ? [] : [space])] };
    requireSound(plan);
    if (host) {
      space.members = space.members.filter(({ name }) => name !== space.founder);
      space.founder = wanted.name ?? space.founder ?? host;
    }
    const credentials = host ? await this.admit(plan, space, space.founder ?? host, undefined) : undefined;
    if (!this.save(plan)) return credentials;
    await this.prepare();
    if (credentials) await this.use(credentials, () => {});
    return credentials;
  }

  /** Where the server is, for a member that was invited before it moved. */
  address(): Pick<Credentials, 'servers' | 'ca'> {
    const plan = this.require();
    return { servers: [plan.url], ca: authorityOf(plan) };
  }

  async prepare(signal?: AbortSignal): Promise<void> {
    const plan = this.require();
    for (const space of plan.spaces)
      await this.use(this.ownerOf(plan, space), (open) => this.tell(open, space), signal);
    const told = new Set(plan.spaces.flatMap(({ untold = [] }) => untold.map(({ id }) => id)));
    const now = this.require();
    for (const space of now.spaces) space.untold = space.untold?.filter(({ id }) => !told.has(id));
    if (told.size > 0) writePrivateJson(this.path, now);
  }

  private async tell(open: Connection, { name, untold = [] }: Space): Promise<void> {
    await open.makeStreams();
    for (const { id, kind, member, role } of untold) {
      if (kind === 'gone') await open.erase(member);
      const payload = JSON.stringify(kind === 'gone' ? { id, isRevoked: true } : { id, role });
      await open.streams.publish(new Subjects(name).membership(kind, member), payload, { msgID: id });
    }
  }

  async invite({
    name,
    space: wanted,
    file,
    guest,
  }: CommandParams<'mesh.invite'>): Promise<CommandResults['mesh.invite']> {
    const plan = this.require();
    const space = this.find(plan, wanted);
    if (guest && !space.key)
      throw new MusterError('unsupported', `The space ${space.name} is open, so its server limits nobody.`);
    const credentials = await this.admit(plan, space, name, guest);
    try {
      writeFileSync(file, `${JSON.stringify(credentials, undefined, 2)}\n`, { mode: 0o600, flag: 'wx' });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new MusterError('invalid', code === 'EEXIST' ? `${file} exists already.` : `${file} cannot be written.`);
    }
    const member = guest ? at(name, GUESTS) : name;
    if (guest)
      space.untold = [...(space.untold ?? []), { id: randomUUID(), kind: 'invited', member, role: guest.role }];
    if (this.save(plan)) await this.use(credentials, () => {}).then(() => guest && this.prepare());
    return { name: member, space: space.name, file };
  }

  async revoke({ name, space: wanted }: CommandParams<'mesh.revoke'>): Promise<{ name: string; space: string }> {
    const plan = this.require();
    const space = this.find(plan, wanted);
    if (!space.key) throw new MusterError('unsupported', `The space ${space.name} is open to anyone on this machine.`);
    const member = space.members.find((one) => one.name === name || splitAddress(one.name).local === name);
    if (!member) throw new MusterError('not-found', `The space ${space.name} has no member ${name}.`);
    // A new key of the space's own is how to know that the server has read the change.
    space.key = (await import('./nats')).newKey();
    space.members = space.members.filter((other) => other !== member);
    space.untold = [...(space.untold ?? []), { id: randomUUID(), kind: 'gone', member: member.name }];
    if (this.save(plan)) await this.prepare();
    return { name: member.name, space: space.name };
  }

  private async admit(plan: ServerPlan, space: Space, name: string, guest: Guest | undefined): Promise<Credentials> {
    if (space.members.some((member) => splitAddress(member.name).local === name))
      throw new MusterError('name-taken', `${name} is a member of ${space.name} already; revoke it to invite it anew.`);
    const key = space.key && (await import('./nats')).newKey();
    space.members.push({ name: guest ? at(name, GUESTS) : name, publicKey: key?.publicKey, guest });
    return { ...this.ownerOf(plan, space), name, seed: key?.seed, agent: guest };
  }

  private ownerOf(plan: ServerPlan, { name, key }: Space): Credentials {
    return { version: 1, space: name, name: 'owner', servers: [plan.url], seed: key?.seed, ca: authorityOf(plan) };
  }

  private async use(
    credentials: Credentials,
    work: (open: Connection) => unknown,
    signal?: AbortSignal,
  ): Promise<void> {
    const { Connection } = await import('./nats');
    for (const deadline = performance.now() + ANSWER_MS; ; await delay(TRY_AGAIN_MS, undefined, { signal })) {
      try {
        const open = await Connection.open(credentials);
        await Promise.try(work, open)
          .then(() => open.core.flush())
          .finally(() => open.core.close());
        return;
      } catch (error) {
        if (performance.now() > deadline) throw error;
      }
    }
  }

  private find({ spaces }: ServerPlan, wanted: string | undefined): Space {
    const space = wanted ? spaces.find(({ name }) => name === wanted) : spaces.length === 1 && spaces[0];
    if (space) return space;
    const cause = wanted ? `There is no space ${wanted} here` : 'Name the space with --space';
    throw new MusterError('not-found', `${cause}; this server has ${listed(spaces.map(({ name }) => name))}.`);
  }

  private read(): ServerPlan | undefined {
    return existsSync(this.path) ? (JSON.parse(readFileSync(this.path, 'utf8')) as ServerPlan) : undefined;
  }

  /** True if the server runs, and has been told. */
  private save(plan: ServerPlan): boolean {
    privateFolder(this.folder);
    writePrivateJson(this.path, plan);
    writePrivateJson(this.server.config, configOf(plan, this.folder));
    return this.server.reload();
  }
}
