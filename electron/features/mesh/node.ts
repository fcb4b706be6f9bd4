// Builds and connects the parts that run while this host is in a space.
import { setTimeout as delay } from 'node:timers/promises';
import { isRemote } from '../../../shared/contract/address';
import type { HostEvent } from '../../../shared/contract/events';
import { getPresence } from '../../../shared/contract/mesh/commands';
import type { Agents } from '../../agents/agents';
import type { Dispatcher } from '../../core/dispatcher';
import type { EventBus } from '../../core/events';
import type { Checkouts } from '../../git/checkouts';
import type { Log } from '../../platform/log';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { TeamServices } from '../teams/register';
import type { RemoteTeams } from '../teams/remote-teams';
import type { PeerAccess } from './access';
import type { Authorizer } from './authorizer';
import type { Credentials } from './credentials';
import { Link } from './link';
import { MessageReceiver } from './messaging/message-receiver';
import { MessageSender } from './messaging/message-sender';
import { Offers } from './messaging/offers';
import { MeshPosts } from './messaging/posts';
import { ReceiptWaits } from './messaging/receipt-waits';
import { Recipients } from './messaging/recipients';
import { ResponseReceiver } from './messaging/response-receiver';
import { TaskReceiver } from './messaging/task-receiver';
import { TaskSender } from './messaging/task-sender';
import { subscribeToNews } from './news';
import { Annotations } from './presence/annotations';
import { Announcer } from './presence/announcer';
import { PeerCache } from './presence/peer-cache';
import { PeerSessions } from './presence/peer-sessions';
import { Peers } from './presence/peers';
import { PresenceReceiver } from './presence/receiver';
import type { BranchImporter } from './remote/bring';
import { CallClient } from './remote/call-client';
import { CallServer } from './remote/call-server';
import { Forwarder } from './remote/forwarder';
import { remoteHandlers } from './remote/handlers';
import { RemoteCommands } from './remote/remote-commands';
import { TranscriptFollower } from './remote/transcript-follower';
import { TranscriptPublisher } from './remote/transcript-publisher';
import { RepositoryKeys } from './repositories';
import { PayloadCipher } from './streams/cipher';
import { loadHostKeyPair } from './streams/keys';
import type { MailStore } from './streams/mail-store';
import { type PayloadHandlers, StreamReader } from './streams/reader';
import { StreamWriter } from './streams/writer';

/** After this host starts to connect, commands wait this long at most, so that the roster is up to date. */
const READY_TIMEOUT_MS = 1500;
/** Once connected, how long the peers get to announce themselves. */
const PEERS_ANSWER_MS = 400;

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
  /** Resolves once the server has every saved payload, or cannot be given more. */
  flush(): Promise<void>;
  /** Tells the other members that this host leaves the space for good. */
  announceGone(): Promise<void>;
  forgetAllPeers(): void;
  close(): Promise<void>;
}

export interface NodeDeps {
  store: Store;
  log: Log;
  commands: Dispatcher;
  events: EventBus;
  agents: Agents;
  workspaces: Workspaces;
  checkouts: Checkouts;
  teams: TeamServices;
  access: PeerAccess;
  authorizer: Authorizer;
  mail: MailStore;
  importer: BranchImporter;
  deletePeerSettings(peer: string): void;
}

export function createNode(credentials: Credentials, deps: NodeDeps): MeshNode {
  const { store, log, commands, events, agents, workspaces, checkouts, access, authorizer, mail, importer } = deps;
  const { members, families, policies, scopes, delivery, pendingReplies, answerWaits, publisher } = deps.teams;
  const { remoteTasks, taskDispatcher } = deps.teams;
  const { db } = store;
  const host = credentials.name;
  const dispatchTasks = (): void => taskDispatcher.dispatch();

  const link = new Link(credentials, log, { onOpened, onStateChanged });
  const publish = (event: HostEvent): void => {
    if (!link.isClosed) events.publishToClients(event);
  };
  const keyPair = loadHostKeyPair(store);
  const repositories = new RepositoryKeys({ store, workspaces, checkouts, link, onChange: onRepositoriesChanged });

  // Presence.
  const cache = new PeerCache(store, link);
  const sessions = new PeerSessions((peer) => peers.onOffline(peer));
  const annotations = new Annotations(store, publish);
  const peers: Peers = new Peers({ db, link, cache, sessions, annotations, publish });
  const publicKey = keyPair.getPublicKey('base64');
  const announcer = new Announcer({ link, agents, workspaces, repositories, access, peers, publicKey });
  const calls = new CallClient(link, sessions);
  const callServer = new CallServer(link, commands, announcer);
  const transcriptFollower = new TranscriptFollower(link, calls, publish);
  const transcriptPublisher = new TranscriptPublisher({ link, sessions, agents, authorizer });
  const presence = new PresenceReceiver({
    link,
    cache,
    sessions,
    peers,
    announcer,
    fetchPresence: (peer) => calls.request(peer, getPresence, {}),
    onRolesChanged: dispatchTasks,
    onOnline: (peer) => transcriptFollower.catchUp(peer),
  });

  // Messages, posts and tasks.
  const cipher = new PayloadCipher({ host, keyPair, access, cache });
  const writer = new StreamWriter({ db, link, mail, cipher });
  const reader = new StreamReader({ db, link, mail, cipher, log, onCaughtUp: dispatchTasks });
  const recipients = new Recipients(cache, repositories);
  const receiptWaits = new ReceiptWaits(sessions, link.heartbeatMs * 2);
  const sender = new MessageSender({ db, link, mail, writer, receiptWaits, annotations, policies, pendingReplies });
  const responses = new ResponseReceiver({ db, mail, receiptWaits, annotations, agents, delivery, publish });
  const messages = new MessageReceiver({ db, link, writer, authorizer, agents, policies, delivery });
  const posts = new MeshPosts({ host, mail, writer, recipients, repositories, agents, families, publisher });
  const offers = new Offers(store);
  const taskReceiver = new TaskReceiver(host, offers, remoteTasks);
  const tasks = new TaskSender({
    link,
    reader,
    writer,
    offers,
    sessions,
    recipients,
    repositories,
    members,
    scopes,
    policies,
  });
  const payloadHandlers: PayloadHandlers = {
    message: (received) => messages.onMessage(received),
    answer: (received) => responses.onAnswer(received),
    receipt: (received) => responses.onReceipt(received),
    post: (received) => posts.onPost(received),
    offer: (received) => taskReceiver.onOffer(received),
    claim: (received) => taskReceiver.onClaim(received),
    result: (received) => taskReceiver.onResult(received),
    cancel: (received) => taskReceiver.onCancel(received),
    // These two are in the stream so that a host that was offline gets them too, in order with the tasks.
    invited: ({ peer, payload }) => isRemote(peer) && presence.addInvitedGuest(peer, payload.role),
    gone({ peer, isBeforeJoin, payload }) {
      if (peer === host) return;
      taskReceiver.onPeerLeft(peer);
      // Another host may have joined under that name since.
      if (isBeforeJoin && !isRemote(peer)) return;
      peers.forget(peer);
      responses.onPeerLeft(peer);
      if (payload.isRevoked && !isBeforeJoin) deps.deletePeerSettings(peer);
    },
  };

  // Commands for other hosts' agents.
  const forwarder = new Forwarder(calls, peers);
  const remoteCommands = new RemoteCommands(
    peers,
    forwarder,
    remoteHandlers({ forwarder, peers, sender, receiptWaits, answerWaits, annotations, transcriptFollower, importer }),
  );

  async function onOpened(): Promise<void> {
    await repositories.loaded;
    callServer.subscribe();
    calls.subscribe();
    subscribeToNews(link, presence, transcriptFollower);
    presence.subscribe();
    await reader.start(payloadHandlers);
  }

  function onStateChanged(): void {
    if (link.isConnected) {
      announcer.start();
      void writer.flush();
      dispatchTasks();
    } else {
      announcer.stop();
      peers.onDisconnected();
    }
    peers.publishView();
  }

  function onRepositoriesChanged(): void {
    announcer.onSettingsChanged();
    dispatchTasks();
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
        onReceipt: (receipt) => messages.forwardReceipt(receipt),
        reply: (...args) => messages.reply(...args),
        pendingReplies: () => mail.openSent().flatMap((sent) => sent.pendingReplies),
      },
      posts,
      tasks,
    },
    connect() {
      repositories.refresh();
      const wait = (ms: number): Promise<void> => delay(ms, undefined, { ref: false });
      const answered = link.connect().then(() => (link.isConnected ? wait(PEERS_ANSWER_MS) : undefined));
      ready = Promise.race([answered, wait(READY_TIMEOUT_MS)]);
    },
    whenReady: () => ready,
    onEvent(event) {
      if (event.type === 'workspaces') repositories.refresh();
      announcer.onEvent(event);
      transcriptPublisher.onEvent(event);
    },
    flush: () => writer.flush(),
    announceGone() {
      announcer.announceLeaving();
      writer.send('gone', '', {});
      return writer.flush();
    },
    forgetAllPeers() {
      for (const { name } of peers.list()) {
        responses.onPeerLeft(name);
        peers.forget(name);
      }
    },
    close() {
      announcer.announceLeaving();
      const closing = link.close();
      peers.onDisconnected();
      return closing;
    },
  };
}
