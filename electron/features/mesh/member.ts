import { setTimeout as delay } from 'node:timers/promises';
import { MusterError } from '../../../shared/contract/errors';
import type { HostEvent } from '../../../shared/contract/events';
import type { MeshView } from '../../../shared/contract/mesh/schemas';
import type { Supervisor } from '../../agents/supervisor';
import type { Log } from '../../platform/log';
import type { Store } from '../../store/store';
import type { RemoteTeams } from '../teams/remote-teams';
import type { Teams } from '../teams/teams';
import { Announcer } from './announcer';
import { Calls } from './calls';
import type { Credentials } from './credentials';
import { Following } from './following';
import { Letters } from './letters';
import { Link } from './link';
import { Members } from './members';
import type { Mesh } from './mesh';
import { Notes } from './notes';
import { Peers } from './peers';
import { Posts } from './posts';
import { Queues } from './queues';
import { Repositories } from './repositories';
import { Sealing } from './sealing';
import { Streams } from './streams';
import { Subjects } from './subjects';

const HEARTBEAT_SECONDS = 5;
/** How long a host that has just started holds a command back, for the server and then for its peers to answer. */
const SETTLE_MS = { server: 1500, peers: 400 };

/** This host as a member of a space: its parts, and what they have in common. */
export class Member implements RemoteTeams {
  readonly mesh: Mesh;
  readonly credentials: Credentials;
  readonly name: string;
  readonly store: Store;
  readonly teams: Teams;
  readonly log: Log;
  readonly subjects: Subjects;
  readonly heartbeatMs = (Number(process.env.MUSTER_HEARTBEAT) || HEARTBEAT_SECONDS) * 1000;
  readonly link: Link;
  readonly notes: Notes;
  readonly repositories: Repositories;
  readonly sealing: Sealing;
  readonly peers: Peers;
  readonly queues: Queues;
  readonly streams: Streams;
  readonly announcer = new Announcer(this);
  readonly calls: Calls;
  readonly following = new Following(this);
  readonly letters = new Letters(this);
  readonly posts = new Posts(this);
  /** Resolves once the roster is as true as a short wait can make it. */
  settled: Promise<unknown> = Promise.resolve();
  isDisposed = false;

  constructor(mesh: Mesh, credentials: Credentials) {
    this.mesh = mesh;
    this.credentials = credentials;
    this.name = credentials.name;
    this.store = mesh.around.store;
    this.teams = mesh.around.teams;
    this.log = mesh.around.log;
    this.subjects = new Subjects(credentials.space);
    this.notes = new Notes(this);
    this.repositories = new Repositories(this);
    this.sealing = new Sealing(this);
    this.peers = new Peers(this);
    this.queues = new Queues(this);
    this.streams = new Streams(this, {
      ...this.letters.takers,
      ...this.posts.takers,
      ...this.queues.takers,
      ...new Members(this).takers,
    });
    this.link = new Link(credentials, {
      heartbeatMs: this.heartbeatMs,
      opened: async () => {
        await this.repositories.loaded;
        for (const part of [this.calls, this.following, this.peers]) part.open();
        await this.streams.open();
      },
      changed: () => this.linkChanged(),
      failed: (error) => this.complain(error),
    });
    this.calls = new Calls({
      name: this.name,
      link: this.link,
      subjects: this.subjects,
      commands: mesh.around.commands,
      whileOnline: (peer) => this.peers.whileHeard(peer),
      flushPresence: () => this.announcer.flush(),
      isClosed: () => this.isDisposed,
      onError: (error) => this.complain(error),
    });
  }

  tryNow(): void {
    this.repositories.refresh();
    const wait = (ms: number): Promise<void> => delay(ms, undefined, { ref: false });
    const heard = this.link.tryNow().then(() => (this.link.isConnected ? wait(SETTLE_MS.peers) : undefined));
    this.settled = Promise.race([heard, wait(SETTLE_MS.server)]);
  }

  view(): MeshView {
    const { space, name, servers } = this.credentials;
    const { isConnected, problem = this.peers.twin } = this.link;
    return { space, name, servers, isConnected, problem, peers: this.peers.list() };
  }

  publish(event: HostEvent): void {
    if (!this.isDisposed) this.store.db.afterCommit(() => this.mesh.around.events.publishToClients(event));
  }

  viewChanged(): void {
    this.publish({ type: 'mesh', mesh: this.view() });
  }

  /** Called with each event of this host's own. */
  hear(event: HostEvent): void {
    if (event.type === 'workspaces') this.repositories.refresh();
    this.announcer.hear(event);
    this.following.hear(event);
  }

  admits(peer: string, agent: Supervisor): boolean {
    return this.mesh.gate.refusal(peer, 'send', agent) === undefined;
  }

  inBackground(working: Promise<unknown>): void {
    working.catch((error: unknown) => this.complain(error));
  }

  async close(): Promise<void> {
    this.isDisposed = true;
    this.announcer.sayFarewell();
    this.peers.loseAll();
    await this.link.close();
  }

  private complain(error: unknown): void {
    if (!this.isDisposed && !(error instanceof MusterError)) this.log('Work on the mesh failed', error);
  }

  private linkChanged(): void {
    if (this.link.isConnected) {
      this.announcer.start();
      void this.streams.sendAll();
      this.teams.board.dispatch();
    } else {
      this.announcer.stop();
      this.peers.loseAll();
    }
    this.viewChanged();
  }
}
