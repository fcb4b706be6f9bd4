import { randomUUID } from 'node:crypto';
import type { JsMsg } from '@nats-io/jetstream';
import { errorData } from '../../../../shared/contract/errors';
import { handleSchema } from '../../../../shared/contract/fields';
import { parseJson } from '../../../platform/lines';
import type { Database } from '../../../store/database';
import type { Link } from '../link';
import { DAY_MS, ID_RETENTION_MS } from '../retention';
import { handleOf, peerOf } from '../subjects';
import type { Audience, PayloadCipher } from './cipher';
import type { MailStore } from './mail-store';
import {
  decryptedSchema,
  type EncryptableKind,
  type PayloadInput,
  type PayloadKind,
  payloadSchemas,
  type Received,
  SUBJECT_GROUPS,
} from './payloads';

/** The server's count of waiting messages can stay too high, so a stream that is silent for this long has none. */
const SILENCE_MS = 1000;

/** Each runs inside a transaction. An encrypted payload goes to the handler of the kind that it holds. */
export type PayloadHandlers = { [Kind in Exclude<PayloadKind, 'sealed'>]: (received: Received<Kind>) => void };

interface StreamsDeps {
  db: Database;
  link: Link;
  mail: MailStore;
  cipher: PayloadCipher;
}

/**
 * Sends and receives payloads through JetStream, once and in order. An outgoing payload is saved in the same transaction
 * as the change that caused it, and is published until the server acknowledges it. An incoming payload's id is saved in
 * the same transaction as its effect, and only then is it acknowledged.
 */
export class Streams {
  private readonly deps: StreamsDeps;
  /** Nothing is waiting in the common stream, so this host knows the current state of the role queues. */
  isCaughtUp = false;
  private isFlushing = false;
  private flushing = Promise.resolve();
  private prunedAt = 0;
  private silence: NodeJS.Timeout | undefined;

  constructor(deps: StreamsDeps) {
    this.deps = deps;
  }

  /** This host's name. */
  get host(): string {
    return this.deps.link.host;
  }

  get isConnected(): boolean {
    return this.deps.link.isConnected;
  }

  /** Why something that was sent to the peer has not arrived. */
  waitingReason(peer: string): string {
    const { isConnected, problem = '' } = this.deps.link;
    return isConnected ? `Waiting for ${peer} to fetch it` : `Waiting for the mesh. ${problem}`.replace(/\. ?$/, '');
  }

  /** `to` is a peer, a channel or a role, depending on the kind. Returns the payload's id. */
  send<Kind extends PayloadKind>(
    kind: Kind,
    to: string,
    fields: PayloadInput<Kind>,
    id: string = randomUUID(),
  ): string {
    const { db, link, mail } = this.deps;
    const { subjects, host } = link;
    const subject = {
      mail: () => subjects.mail(to, kind, host),
      channel: () => subjects.post(to, host),
      member: () => subjects.membership('gone', host),
      queue: () => subjects.queue(to, kind, host),
    }[SUBJECT_GROUPS[kind]]();
    mail.addUnsent({ id, subject, payload: JSON.stringify({ id, ...fields }) });
    db.afterCommit(() => void this.flush());
    return id;
  }

  /** Like `send`, but encrypted if some host is outside the audience. Then `readers` are the hosts that can read it. */
  sendFor<Kind extends EncryptableKind>(
    audience: Audience,
    kind: Kind,
    to: string,
    fields: PayloadInput<Kind>,
  ): { id: string; readers?: string[] } {
    const encrypted = this.deps.cipher.encrypt({ ...fields, kind }, audience);
    if (!encrypted) return { id: this.send(kind, to, fields) };
    return { id: this.send('sealed', to, encrypted), readers: Object.keys(encrypted.keys) };
  }

  /** Resolves once the server has every saved payload, or cannot be given more. */
  flush(): Promise<void> {
    if (this.isFlushing) return this.flushing;
    this.isFlushing = true;
    this.flushing = this.publishInOrder();
    this.deps.link.inBackground(this.flushing);
    return this.flushing;
  }

  /**
   * Reads this host's mail and the common stream until the current connection ends. `onCaughtUp` is called at the end of
   * the common stream, if the role queues may have changed.
   */
  async read(handlers: PayloadHandlers, onCaughtUp: () => void): Promise<void> {
    const { link } = this.deps;
    const { subjects, host } = link;
    this.isCaughtUp = false;
    await link.consume(subjects.inbox(host), (message) => this.receive(message, 0, handlers));
    const waiting = await link.consume(subjects.commonStream, (message, joinedAt) => {
      const wasCaughtUp = this.isCaughtUp;
      this.isCaughtUp = message.info.pending === 0;
      this.catchUpIfSilent(onCaughtUp);
      const isPost = this.receive(message, joinedAt, handlers) === 'post';
      if (this.isCaughtUp && !(isPost && wasCaughtUp)) onCaughtUp();
    });
    this.isCaughtUp ||= waiting === 0;
    this.catchUpIfSilent(onCaughtUp);
  }

  /** Counts this host as caught up once no message has come for a while. If that is wrong, its claims lose to earlier ones. */
  private catchUpIfSilent(onCaughtUp: () => void): void {
    clearTimeout(this.silence);
    if (this.isCaughtUp) return;
    this.silence = setTimeout(() => {
      this.isCaughtUp = true;
      this.deps.link.guarded(onCaughtUp);
    }, SILENCE_MS).unref();
  }

  private async publishInOrder(): Promise<void> {
    const { link, mail } = this.deps;
    try {
      while (link.isConnected && !link.isClosed) {
        const next = mail.nextUnsent();
        if (!next) return;
        const failure = await link
          .publishToStream(next.subject, next.payload, next.id)
          .catch((error: unknown) => errorData(error).message);
        if (failure) return link.reconnect(`The server did not accept a message: ${failure}.`);
        if (!link.isClosed) mail.removeUnsent(next);
      }
    } finally {
      this.isFlushing = false;
    }
  }

  /** Returns the kind that the message's subject names, or undefined if the subject is not valid. */
  private receive(message: JsMsg, joinedAt: number, handlers: PayloadHandlers): PayloadKind | undefined {
    const { db, link, mail } = this.deps;
    const tokens = link.subjects.tokens(message.subject);
    const [group, handleToken, kindToken, sender] = tokens[0] === 'common' ? tokens.slice(1) : tokens;
    const [kind, peer] = [kindToken as PayloadKind, peerOf(sender)];
    if (!peer || SUBJECT_GROUPS[kind] !== group) return undefined;
    const payload = payloadSchemas[kind].safeParse(parseJson(message.string())).data;
    const handle = group === 'mail' ? '' : handleSchema.safeParse(handleOf(handleToken)).data;
    const at = message.time.getTime();
    if (!payload || handle === undefined) link.log(`Skipped a malformed ${kind} from the mesh`);
    else
      db.transaction(() => {
        if (mail.markReceived(peer, payload.id))
          this.handle(kind, { peer, handle, at, isBeforeJoin: at < joinedAt, payload }, handlers);
      });
    this.pruneDaily();
    return kind;
  }

  private handle(kind: PayloadKind, received: Received<PayloadKind>, handlers: PayloadHandlers): void {
    if (kind !== 'sealed') return (handlers[kind] as (received: Received<PayloadKind>) => void)(received);
    const sealed = (received as Received<'sealed'>).payload;
    const decrypted = decryptedSchema.safeParse(this.deps.cipher.decrypt(sealed)).data;
    const payload = decrypted && payloadSchemas[decrypted.kind].safeParse({ ...decrypted, id: sealed.id }).data;
    if (payload) this.handle(decrypted.kind, { ...received, payload }, handlers);
  }

  private pruneDaily(): void {
    if (Date.now() - this.prunedAt <= DAY_MS) return;
    this.prunedAt = Date.now();
    this.deps.mail.deleteOlderThan(this.prunedAt - ID_RETENTION_MS);
  }
}
