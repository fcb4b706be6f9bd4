// The only file that imports the NATS clients. Load it with `import()`, so that a host with no mesh never does.
import { checkServerIdentity, type ConnectionOptions as NodeTlsOptions } from 'node:tls';
import {
  AckPolicy,
  type Consumer,
  DeliverPolicy,
  DiscardPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  jetstream,
  jetstreamManager,
  RetentionPolicy,
} from '@nats-io/jetstream';
import { createUser } from '@nats-io/nkeys';
import {
  AuthorizationError,
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  type NatsConnection,
  nanos,
  nkeyAuthenticator,
  type TlsOptions,
} from '@nats-io/transport-node';
import { at, GUESTS } from '../../../shared/contract/address';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { bareHost, type Credentials, needsTls, requireSafe, serverAddress } from './credentials';
import { STREAM_RETENTION_MS } from './retention';
import { type StreamFilter, Subjects, tokenOf } from './subjects';

const CONNECT_TIMEOUT_MS = 5000;
/** A message that was in flight when a connection broke blocks the messages after it for this long. */
const REDELIVER_MS = 2000;

export function newKey(): { seed: string; publicKey: string } {
  const pair = createUser();
  return { seed: new TextDecoder().decode(pair.getSeed()), publicKey: pair.getPublicKey() };
}

function authOptionsOf({ seed, creds, user, password }: Credentials): ConnectionOptions {
  if (seed) return { authenticator: nkeyAuthenticator(Buffer.from(seed)) };
  if (creds) return { authenticator: credsAuthenticator(Buffer.from(creds)) };
  return password ? { user, pass: password } : { token: user };
}

/** For a server given by its IP address the client passes no name to Node, which would then verify `localhost`. */
function tlsOptionsOf({ servers, ca }: Credentials): TlsOptions & Pick<NodeTlsOptions, 'checkServerIdentity'> {
  const names = servers.map((server) => bareHost(serverAddress(server).hostname));
  return {
    ca,
    checkServerIdentity(_, certificate) {
      const errors = names.map((name) => checkServerIdentity(name, certificate));
      return errors.every(Boolean) ? errors[0] : undefined;
    },
  };
}

function connectionError(error: unknown, { servers, name }: Credentials): MusterError {
  const where = servers.join(', ');
  const cause = errorData(error).message.replace(/\.$/, '');
  if (error instanceof AuthorizationError)
    return new MusterError('forbidden', `${where} refuses the credentials of ${name}; they may have been revoked.`);
  if (/tls|certificate/i.test(cause))
    return new MusterError('forbidden', `${where} needs TLS with a certificate that is trusted: ${cause}.`);
  return new MusterError('offline', `The server at ${where} does not answer: ${cause}.`);
}

/** One connection to a space's server. It never reconnects. */
export class Connection {
  readonly core: NatsConnection;
  readonly streams: JetStreamClient;
  private readonly manager: JetStreamManager;
  private readonly subjects: Subjects;

  private constructor(core: NatsConnection, manager: JetStreamManager, subjects: Subjects) {
    this.core = core;
    this.streams = jetstream(core);
    this.manager = manager;
    this.subjects = subjects;
  }

  static async open(credentials: Credentials, more: ConnectionOptions = {}): Promise<Connection> {
    const { servers, space, name, ca, agent } = requireSafe(credentials);
    const subjects = new Subjects(space);
    try {
      const core = await connect({
        servers,
        name,
        reconnect: false,
        timeout: CONNECT_TIMEOUT_MS,
        noAsyncTraces: true,
        inboxPrefix: subjects.inboxPrefix(agent ? at(name, GUESTS) : name),
        tls: needsTls(credentials) || ca ? tlsOptionsOf(credentials) : undefined,
        // A cluster may advertise servers beyond loopback, which must not be used without TLS.
        ignoreClusterUpdates: !needsTls(credentials),
        ...authOptionsOf(credentials),
        ...more,
      });
      return new Connection(core, await jetstreamManager(core, { checkAPI: false }), subjects);
    } catch (error) {
      throw connectionError(error, credentials);
    }
  }

  /** A stream that exists is left as it is. */
  async createStreams(): Promise<void> {
    const { mailStream, commonStream } = this.subjects;
    const common = {
      max_age: nanos(STREAM_RETENTION_MS),
      discard: DiscardPolicy.New,
      num_replicas: Math.min(3, this.core.info?.connect_urls?.length || 1),
    };
    for (const [{ stream: name, filter }, retention] of [
      [mailStream, RetentionPolicy.Workqueue],
      [commonStream, RetentionPolicy.Limits],
    ] as const) {
      const exists = await this.manager.streams.info(name).then(Boolean, () => false);
      if (!exists) await this.manager.streams.add({ name, subjects: [filter], retention, ...common });
    }
  }

  /** A member's durable consumer of a stream. It delivers one message at a time, which keeps them in order. */
  async consumer(member: string, { stream, filter }: StreamFilter): Promise<Consumer> {
    const name = tokenOf(member);
    const add = (): ReturnType<JetStreamManager['consumers']['add']> =>
      this.manager.consumers.add(stream, {
        name,
        durable_name: name,
        filter_subject: filter,
        deliver_policy: DeliverPolicy.All,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(REDELIVER_MS),
        max_ack_pending: 1,
      });
    const info = await add().catch(async (error: unknown) => {
      if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
      await this.createStreams().catch(() => {
        throw new MusterError('offline', `The server has no stream ${stream}, and ${member} could not create it.`);
      });
      return add();
    });
    return this.streams.consumers.getConsumerFromInfo(info);
  }

  /** Deletes a member's consumers and mail, so that a later member of the same name inherits nothing. */
  async deleteMember(member: string): Promise<void> {
    const { stream, filter } = this.subjects.inbox(member);
    const streams = [stream, this.subjects.commonStream.stream];
    await Promise.allSettled(streams.map((name) => this.manager.consumers.delete(name, tokenOf(member))));
    await this.manager.streams.purge(stream, { filter });
  }
}
