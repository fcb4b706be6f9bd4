import type { JsMsg } from '@nats-io/jetstream';
import { handleSchema } from '../../../../shared/contract/fields';
import { parseJson } from '../../../platform/lines';
import type { Log } from '../../../platform/log';
import type { Database } from '../../../store/database';
import type { Link } from '../link';
import { DAY_MS, ID_RETENTION_MS } from '../retention';
import { handleOf, peerOf } from '../subjects';
import type { PayloadCipher } from './cipher';
import type { MailStore } from './mail-store';
import { decryptedSchema, type PayloadKind, payloadSchemas, type Received, SUBJECT_GROUPS } from './payloads';

/** Each runs inside a transaction. An encrypted payload goes to the handler of the kind that it holds. */
export type PayloadHandlers = { [Kind in Exclude<PayloadKind, 'sealed'>]: (received: Received<Kind>) => void };

interface StreamReaderDeps {
  db: Database;
  link: Link;
  mail: MailStore;
  cipher: PayloadCipher;
  log: Log;
  /** This host has read the common stream to its end, and the role queues may have changed. */
  onCaughtUp(): void;
}

/**
 * Receives payloads from JetStream, once and in order. A payload's id is saved in the same transaction as its effect,
 * and only then is it acknowledged.
 */
export class StreamReader {
  /** Nothing is waiting in the common stream, so this host knows the current state of the role queues. */
  isCaughtUp = false;
  private readonly deps: StreamReaderDeps;
  private prunedAt = 0;

  constructor(deps: StreamReaderDeps) {
    this.deps = deps;
  }

  /** Reads this host's mail and the common stream until the current connection ends. */
  async start(handlers: PayloadHandlers): Promise<void> {
    const { link, onCaughtUp } = this.deps;
    const { subjects, host } = link;
    this.isCaughtUp = false;
    await link.consume(subjects.inbox(host), (message) => this.receive(message, 0, handlers));
    const waiting = await link.consume(subjects.commonStream, (message, joinedAt) => {
      const wasCaughtUp = this.isCaughtUp;
      this.isCaughtUp = message.info.pending === 0;
      const isPost = this.receive(message, joinedAt, handlers) === 'post';
      if (this.isCaughtUp && !(isPost && wasCaughtUp)) onCaughtUp();
    });
    this.isCaughtUp ||= waiting === 0;
  }

  /** Returns the kind that the message's subject names, or undefined if the subject is not valid. */
  private receive(message: JsMsg, joinedAt: number, handlers: PayloadHandlers): PayloadKind | undefined {
    const { db, link, mail, log } = this.deps;
    const tokens = link.subjects.tokens(message.subject);
    const [group, handleToken, kindToken, sender] = tokens[0] === 'common' ? tokens.slice(1) : tokens;
    const [kind, peer] = [kindToken as PayloadKind, peerOf(sender)];
    if (!peer || SUBJECT_GROUPS[kind] !== group) return undefined;
    const payload = payloadSchemas[kind].safeParse(parseJson(message.string())).data;
    const handle = group === 'mail' ? '' : handleSchema.safeParse(handleOf(handleToken)).data;
    const at = message.time.getTime();
    if (!payload || handle === undefined) log(`Skipped a malformed ${kind} from the mesh`);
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
