import { existsSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { splitAddress } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { meshNameSchema } from '../../../shared/contract/mesh/inputs';
import { counted } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Lifetime } from '../../core/lifetime';
import type { Log } from '../../platform/log';
import { privateFolder } from '../../platform/paths';
import { writePrivateJson } from '../../platform/private-file';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Teams } from '../teams/teams';
import type { Work } from '../worktrees/work';
import { type Credentials, readCredentials, readSmallFile, requireSafe, secretIn, serversIn } from './credentials';
import { Gate } from './gate';
import { Member } from './member';
import { Spaces } from './spaces';

interface Surroundings {
  home: string;
  store: Store;
  workspaces: Workspaces;
  work: Work;
  teams: Teams;
  log: Log;
  commands: Dispatcher;
  events: EventBus;
  lifetime: Lifetime;
  env(): Promise<Environment>;
}

const machineName = (): string =>
  meshNameSchema.safeParse(
    hostname()
      .split('.')[0]
      ?.replace(/[^a-z0-9]+/gi, '-'),
  ).data ?? 'host';

function credentialsFor({ invitation, url, credentials, ca, space, name }: CommandParams<'mesh.join'>): Credentials {
  const given = {
    ...(url && serversIn(url)),
    ...(credentials && secretIn(credentials)),
    ...(ca && { ca: readSmallFile(ca) }),
  };
  if (!invitation) {
    if (!given.servers) throw new MusterError('usage', "Joining needs an invitation, or a server's address.");
    return { version: 1, space: space ?? 'muster', name: name ?? machineName(), ...given, servers: given.servers };
  }
  const invited = readCredentials(invitation);
  if (invited.agent) throw new MusterError('invalid', `${invitation} is for an agent outside Muster, and not a host.`);
  if ((name ?? invited.name) !== invited.name || (space ?? invited.space) !== invited.space)
    throw new MusterError('invalid', `${invitation} is for ${invited.name} in the space ${invited.space}.`);
  return { ...invited, ...given };
}

/** This host's way to others. Until it joins a space it does nothing, and loads no client. */
export class Mesh {
  readonly around: Surroundings;
  readonly spaces: Spaces;
  readonly gate: Gate;
  member: Member | undefined;
  /** Why the stored credentials cannot be used. */
  problem: string | undefined;
  private readonly path: string;

  constructor(around: Surroundings) {
    this.around = around;
    this.spaces = new Spaces(around.home, around.env);
    this.gate = new Gate({
      store: around.store,
      roster: around.teams.roster,
      workspaces: around.workspaces,
      hostName: () => this.member?.name,
      isMember: (peer) => this.member?.peers.has(peer) ?? false,
    });
    around.events.onAny((event) => this.member?.hear(event));
    around.lifetime.afterRecovery(() => this.member?.tryNow());
    around.lifetime.onClose(() => this.member?.close());
    this.path = join(around.home, 'mesh', 'credentials.json');
    try {
      if (existsSync(this.path)) this.member = new Member(this, readCredentials(this.path));
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      this.problem = `This host is off the mesh: ${errorData(error).message}`;
    }
  }

  get destinations(): Record<string, string> {
    return this.around.store.values('mesh_ssh') as Record<string, string>;
  }

  require(): Member {
    if (this.member) return this.member;
    const advice = 'This host is in no mesh; `muster mesh init` makes one, and `muster mesh join` joins one.';
    throw new MusterError('not-found', this.problem ?? advice);
  }

  agents(): Agent[] {
    return this.member?.peers.agents() ?? [];
  }

  /** A terminal that is open through ssh does not end with the mesh, but it does with the peer's access or membership. */
  terminalRefusal(peer: string, agent: Supervisor): string | undefined {
    const isMember = this.member?.peers.has(peer);
    return isMember ? this.gate.refusal(peer, 'attach', agent) : `${peer} is no longer in the mesh.`;
  }

  /** Takes this host's own name out of an address. */
  local(address: string): string {
    const { local, host } = splitAddress(address);
    return host !== undefined && host === this.member?.name ? local : address;
  }

  async init(wanted: CommandParams<'mesh.init'>): Promise<void> {
    const before = this.spaces.info()?.url;
    const invited = await this.spaces.init(wanted, this.member ? undefined : (wanted.name ?? machineName()));
    const own = this.member?.credentials;
    const hasMoved = own && before !== undefined && own.servers.includes(before) && before !== this.spaces.info()?.url;
    if (hasMoved) await this.member?.close();
    const credentials = hasMoved ? { ...own, ...this.spaces.address() } : invited;
    if (credentials) await this.enter(credentials);
  }

  /** An invitation is good even while its server is down. An address has to answer. */
  async join(wanted: CommandParams<'mesh.join'>): Promise<void> {
    const credentials = requireSafe(credentialsFor(wanted));
    this.requireFree();
    const { Connection } = await import('./nats');
    const open = await Connection.open(credentials).catch((error: unknown) => {
      if (!wanted.invitation || errorData(error).code !== 'offline') throw error;
    });
    await open?.core.close();
    this.requireFree();
    await this.enter(credentials);
  }

  async leave(confirmed: boolean): Promise<void> {
    const member = this.require();
    const { store, teams, events } = this.around;
    await member.streams.sendAll();
    const unsent = store.meshMail.countUnsent();
    if (unsent > 0 && !confirmed)
      throw new MusterError('needs-confirmation', `${counted(unsent, 'message')} never reached the server.`);
    member.announcer.sayFarewell();
    member.streams.send('gone', '', {});
    await member.streams.sendAll();
    if (this.member !== member) return;
    for (const { name } of member.peers.list()) {
      member.letters.giveUpOn(name);
      member.peers.forget(name);
    }
    this.member = undefined;
    rmSync(this.path);
    const closing = member.close();
    store.db.transaction(() => {
      teams.board.away.abandon();
      store.meshMail.clear();
    });
    events.publishToClients({ type: 'mesh' });
    await closing;
  }

  async revoke(wanted: CommandParams<'mesh.revoke'>): Promise<void> {
    const own = this.member?.credentials;
    if (own?.name === wanted.name && own.space === (wanted.space ?? own.space))
      throw new MusterError('invalid', `${own.name} is this host; \`muster mesh leave\` takes it out.`);
    const { name, space } = await this.spaces.revoke(wanted);
    if (own?.space !== space) return;
    this.member?.peers.forget(name);
    this.forgetSettings(name);
  }

  /** Another may be invited under the same name. */
  forgetSettings(peer: string): void {
    this.gate.allow({ peer, access: null });
    this.around.store.removeValue('mesh_ssh', peer);
    this.member?.announcer.accessChanged();
  }

  private requireFree(): void {
    if (this.member)
      throw new MusterError('in-use', `This host is in the space ${this.member.credentials.space}; leave that first.`);
  }

  private async enter(credentials: Credentials): Promise<void> {
    privateFolder(dirname(this.path));
    writePrivateJson(this.path, credentials);
    this.problem = undefined;
    this.member = new Member(this, credentials);
    this.member.tryNow();
    await this.member.settled;
  }
}
