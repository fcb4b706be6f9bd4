import { existsSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { splitAddress } from '../../../shared/contract/address';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { meshNameSchema } from '../../../shared/contract/mesh/inputs';
import { counted } from '../../../shared/util/text';
import { privateFolder } from '../../platform/paths';
import { writePrivateJson } from '../../platform/private-file';
import type { MeshLink } from '../teams/remote-teams';
import { type Credentials, parseServers, readCredentials, readSecret, readSmallFile, requireSafe } from './credentials';
import type { MeshNode } from './node';
import type { Spaces } from './server/spaces';

const machineName = (): string =>
  meshNameSchema.safeParse(
    hostname()
      .split('.')[0]
      ?.replace(/[^a-z0-9]+/gi, '-'),
  ).data ?? 'host';

function credentialsFor({ invitation, url, credentials, ca, space, name }: CommandParams<'mesh.join'>): Credentials {
  const given = {
    ...(url && parseServers(url)),
    ...(credentials && readSecret(credentials)),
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

interface MembershipDeps {
  home: string;
  spaces: Spaces;
  meshLink: MeshLink;
  createNode(credentials: Credentials): MeshNode;
}

/** Which space this host is in, if any. Until it joins one, nothing of the mesh runs and no NATS client is loaded. */
export class Membership {
  /** Why the stored credentials cannot be used. */
  problem: string | undefined;
  private readonly deps: MembershipDeps;
  private readonly credentialsPath: string;
  private current: MeshNode | undefined;

  constructor(deps: MembershipDeps) {
    this.deps = deps;
    this.credentialsPath = join(deps.home, 'mesh', 'credentials.json');
    try {
      if (existsSync(this.credentialsPath)) this.setNode(deps.createNode(readCredentials(this.credentialsPath)));
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      this.problem = `This host is off the mesh: ${errorData(error).message}`;
    }
  }

  get node(): MeshNode | undefined {
    return this.current;
  }

  get hostName(): string | undefined {
    return this.node?.credentials.name;
  }

  requireNode(): MeshNode {
    if (this.node) return this.node;
    const advice = 'This host is in no mesh; `muster mesh init` makes one, and `muster mesh join` joins one.';
    throw new MusterError('not-found', this.problem ?? advice);
  }

  /** Removes `@host` from an address if the host is this one. */
  localAddress(address: string): string {
    const { local, host } = splitAddress(address);
    return host !== undefined && host === this.hostName ? local : address;
  }

  /** Creates a space or moves its server. This host joins the space, or follows the server to its new address. */
  async init(wanted: CommandParams<'mesh.init'>): Promise<void> {
    const { spaces } = this.deps;
    const oldUrl = spaces.info()?.url;
    const invited = await spaces.init(wanted, this.node ? undefined : (wanted.name ?? machineName()));
    const own = this.node?.credentials;
    const hasMoved = own && oldUrl !== undefined && own.servers.includes(oldUrl) && oldUrl !== spaces.info()?.url;
    if (hasMoved) await this.node?.close();
    const credentials = hasMoved ? { ...own, ...spaces.address() } : invited;
    if (credentials) await this.saveAndConnect(credentials);
  }

  /** An invitation is accepted even while its server is down. A plain address must answer. */
  async join(wanted: CommandParams<'mesh.join'>): Promise<void> {
    const credentials = requireSafe(credentialsFor(wanted));
    this.requireNoSpace();
    const { Connection } = await import('./nats');
    const probe = await Connection.open(credentials).catch((error: unknown) => {
      if (!wanted.invitation || errorData(error).code !== 'offline') throw error;
    });
    await probe?.core.close();
    this.requireNoSpace();
    await this.saveAndConnect(credentials);
  }

  async leave(isConfirmed: boolean): Promise<void> {
    const node = this.requireNode();
    const unsent = await node.flush();
    if (unsent > 0 && !isConfirmed)
      throw new MusterError('needs-confirmation', `${counted(unsent, 'message')} never reached the server.`);
    await node.announceGone();
    if (this.node !== node) return;
    node.forgetAllPeers();
    this.setNode(undefined);
    rmSync(this.credentialsPath);
    await node.closeAndForgetSpace();
  }

  async revoke(wanted: CommandParams<'mesh.revoke'>): Promise<void> {
    const own = this.node?.credentials;
    if (own?.name === wanted.name && own.space === (wanted.space ?? own.space))
      throw new MusterError('invalid', `${own.name} is this host; \`muster mesh leave\` takes it out.`);
    const { name, space } = await this.deps.spaces.revoke(wanted);
    if (own?.space === space) this.node?.onRevoked(name);
  }

  private requireNoSpace(): void {
    if (this.node)
      throw new MusterError('in-use', `This host is in the space ${this.node.credentials.space}; leave that first.`);
  }

  private async saveAndConnect(credentials: Credentials): Promise<void> {
    privateFolder(dirname(this.credentialsPath));
    writePrivateJson(this.credentialsPath, credentials);
    this.problem = undefined;
    const node = this.deps.createNode(credentials);
    this.setNode(node);
    node.connect();
    await node.whenReady();
  }

  private setNode(node: MeshNode | undefined): void {
    this.current = node;
    this.deps.meshLink.current = node?.remoteTeams;
  }
}
