// Builds and connects the parts that run while this host is in a space.
import { setTimeout as delay } from 'node:timers/promises';
import { isRemote } from '../../../shared/contract/address';
import type { HostEvent } from '../../../shared/contract/events';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Checkouts } from '../../git/checkouts';
import type { Log } from '../../platform/log';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { RemoteMessages } from '../teams/messages/remote-messages';
import type { RemoteTeams } from '../teams/remote-teams';
import type { RemoteTasks } from '../teams/tasks/remote-tasks';
import type { PeerAccess } from './access';
import type { Authorizer } from './authorizer';
import type { Credentials } from './credentials';
import { Link } from './link';
import { MessageReceiver } from './messaging/message-receiver';
import { MessageSender } from './messaging/message-sender';
import { Offers } from './messaging/offers';
import { MeshPosts } from './messaging/posts';
import { ReceiptWaits } from './messaging/receipt-waits';
import { MeshTasks } from './messaging/tasks';
import { subscribeToNews } from './news';
import { Announcer } from './presence/announcer';
import { PeerSessions } from './presence/peer-sessions';
import { Peers } from './presence/peers';
import { PresenceReceiver } from './presence/receiver';
import { agentHandlers } from './remote/agent-handlers';
import { annotationHandlers } from './remote/annotation-handlers';
import { type BranchImporter, bringHandler } from './remote/bring';
import { CallClient } from './remote/call-client';
import { CallServer } from './remote/call-server';
import { RemoteCommands } from './remote/remote-commands';
import { reviewHandlers } from './remote/review-handlers';
import { TranscriptFollower } from './remote/transcript-follower';
import { TranscriptPublisher } from './remote/transcript-publisher';
import { RepositoryKeys } from './repositories';
import { PayloadCipher } from './streams/cipher';
import { loadHostKeyPair } from './streams/keys';
import type { MailStore } from './streams/mail-store';
import { type PayloadHandlers, Streams } from './streams/streams';

/** After this host starts to connect, commands wait this long at most, so that the roster is up to date. */
const READY_TIMEOUT_MS = 1500;
/** A long heartbeat is set for a slow network or machine, so that wait is at least this part of one. */
const READY_HEARTBEATS = 0.3;
/** Once connected, how long the peers get to announce themselves. */
const PEERS_ANSWER_MS = 400;

/** What a host deletes when it leaves its space. It keeps what its peers may do, and the ids that it has received. */
const TABLES_OF_SPACE = ['mesh_unsent', 'mesh_sent', 'mesh_peers', 'mesh_offers', 'mesh_notes'];

/** This host as a running member of a space. */
export interface MeshNode {
  readonly credentials: Credentials;
  readonly peers: Peers;
  readonly announcer: Announcer;
  readonly calls: CallClient;
  readonly remoteCommands: RemoteCommands;
  readonly transcriptPublisher: TranscriptPublisher;
  readonly remoteTeams: RemoteTeams;
  /** Starts connecting, or tries again at once. */
  connect(): void;
  /** Resolves once the peers have had a moment to announce themselves after `connect`. */
  whenReady(): Promise<unknown>;
  /** Takes each of this host's own events. */
  onEvent(event: HostEvent): void;
  /** Resolves once the server has every saved payload, or cannot be given more, with the number that are left. */
  flush(): Promise<number>;
  /** Tells the other members that this host leaves the space for good. */
  announceGone(): Promise<void>;
  forgetAllPeers(): void;
  /** This host's user has revoked the member. */
  onRevoked(peer: string): void;
  close(): Promise<void>;
  /** For a host that leaves its space. */
  closeAndForgetSpace(): Promise<void>;
}

interface NodeDeps {
  store: Store;
  log: Log;
  commands: Dispatcher;
  events: EventBus;
  agents: Agents;
  workspaces: Workspaces;
  checkouts: Checkouts;
  access: PeerAccess;
  authorizer: Authorizer;
  mail: MailStore;
  importer: BranchImporter;
  remoteMessages: RemoteMessages;
  remoteTasks: RemoteTasks;
}

export function createNode(credentials: Credentials, deps: NodeDeps): MeshNode {
  const { store, log, commands, events, agents, workspaces, checkouts, access, authorizer, mail, importer } = deps;
  const { remoteMessages, remoteTasks } = deps;
  const { db } = store;
  const host = credentials.name;
  const dispatchTasks = (): void => remoteTasks.dispatch();

  const link = new Link(credentials, log, { onOpened, onStateChanged });
  const publish = (event: HostEvent): void => {
    if (!link.isClosed) events.publishToClients(event);
  };
  const keyPair = loadHostKeyPair(store);
  const repositories = new RepositoryKeys({ store, workspaces, checkouts, link });

  // Presence and calls.
  const sessions = new PeerSessions();
  const peers = new Peers({ store, link, sessions, publish });
  const publicKey = keyPair.getPublicKey('base64');
  const announcer = new Announcer({ link, agents, repositories, access, peers, publicKey });
  const calls = new CallClient(link, sessions, peers);
  const callServer = new CallServer(link, commands, announcer);
  const presence = new PresenceReceiver({ link, sessions, peers, announcer, calls });
  const transcriptFollower = new TranscriptFollower(link, calls, publish);
  const transcriptPublisher = new TranscriptPublisher({ link, sessions, agents, authorizer });
  sessions.onOffline = (peer) => peers.onOffline(peer);
  peers.onOnline = (peer) => transcriptFollower.catchUp(peer);
  peers.onRolesChanged = dispatchTasks;
  repositories.onChanged = () => {
    announcer.onSettingsChanged();
    dispatchTasks();
  };

  // Messages, posts and tasks.
  const streams = new Streams({ db, link, mail, cipher: new PayloadCipher({ host, keyPair, access, peers }) });
  const receiptWaits = new ReceiptWaits(db, sessions, link.heartbeatMs * 2);
  const sender = new MessageSender({ mail, streams, receiptWaits, peers, remoteMessages });
  const receiver = new MessageReceiver({ streams, authorizer, agents, remoteMessages });
  const posts = new MeshPosts({ mail, streams, peers, repositories, remoteMessages });
  const tasks = new MeshTasks({ streams, offers: new Offers(store), peers, repositories, remoteTasks });
  const payloadHandlers: PayloadHandlers = {
    message: (received) => receiver.onMessage(received),
    answer: (received) => sender.onAnswer(received),
    receipt: (received) => sender.onReceipt(received),
    post: (received) => posts.onPost(received),
    offer: (received) => tasks.onOffer(received),
    claim: (received) => tasks.onClaim(received),
    result: (received) => tasks.onResult(received),
    cancel: (received) => tasks.onCancel(received),
    // These two are in the stream so that a host that was offline gets them too, in order with the tasks.
    invited: ({ peer, payload }) => isRemote(peer) && peers.addInvitedGuest(peer, payload.role),
    gone({ peer, isBeforeJoin, payload }) {
      if (peer === host) return;
      tasks.onPeerLeft(peer);
      // Another host may have joined under that name since.
      if (isBeforeJoin && !isRemote(peer)) return;
      peers.forget(peer);
      sender.onPeerLeft(peer);
      if (payload.isRevoked && !isBeforeJoin) access.delete(peer);
    },
  };

  // Commands for other hosts' agents.
  const remoteCommands = new RemoteCommands(peers, calls, {
    ...agentHandlers({ calls, peers, sender, receiptWaits, transcriptFollower }),
    ...annotationHandlers(peers),
    ...reviewHandlers(calls, peers, sender),
    ...bringHandler(calls, peers, importer),
  });

  async function onOpened(): Promise<void> {
    await repositories.loaded;
    callServer.subscribe();
    calls.subscribe();
    subscribeToNews(link, presence, transcriptFollower);
    presence.subscribe();
    await streams.read(payloadHandlers, dispatchTasks);
  }

  function onStateChanged(): void {
    if (link.isConnected) {
      announcer.start();
      void streams.flush();
      dispatchTasks();
    } else {
      announcer.stop();
      peers.onDisconnected();
    }
    peers.publishView();
  }

  function close(): Promise<void> {
    announcer.announceLeaving();
    const closing = link.close();
    peers.onDisconnected();
    return closing;
  }

  let ready: Promise<unknown> = Promise.resolve();
  return {
    credentials,
    peers,
    announcer,
    calls,
    remoteCommands,
    transcriptPublisher,
    remoteTeams: {
      name: host,
      maySend: (peer, agent) => authorizer.refusal(peer, 'send', agent) === undefined,
      repositories,
      messages: {
        onReceipt: (receipt) => receiver.forwardReceipt(receipt),
        reply: (...args) => receiver.reply(...args),
        pendingReplies: () => mail.openSent().flatMap((sent) => sent.pendingReplies),
      },
      posts,
      tasks,
    },
    connect() {
      repositories.refresh();
      const wait = (ms: number): Promise<void> => delay(ms, undefined, { ref: false });
      const answered = link.connect().then(() => (link.isConnected ? wait(PEERS_ANSWER_MS) : undefined));
      ready = Promise.race([answered, wait(Math.max(READY_TIMEOUT_MS, link.heartbeatMs * READY_HEARTBEATS))]);
    },
    whenReady: () => ready,
    onEvent(event) {
      if (event.type === 'workspaces') repositories.refresh();
      announcer.onEvent(event);
      transcriptPublisher.onEvent(event);
    },
    flush: () => streams.flush().then(() => mail.countUnsent()),
    announceGone() {
      announcer.announceLeaving();
      streams.send('gone', '', {});
      return streams.flush();
    },
    forgetAllPeers() {
      for (const { name } of peers.list()) {
        sender.onPeerLeft(name);
        peers.forget(name);
      }
    },
    onRevoked: (peer) =>
      db.transaction(() => {
        peers.forget(peer);
        access.delete(peer);
      }),
    close,
    closeAndForgetSpace() {
      const closing = close();
      db.transaction(() => {
        remoteTasks.onMeshLeft();
        for (const table of TABLES_OF_SPACE) db.run(`DELETE FROM ${table}`);
      });
      events.publishToClients({ type: 'mesh' });
      return closing;
    },
  };
}
