import { randomUUID } from 'node:crypto';
import { errorData } from '../../../../shared/contract/errors';
import type { Database } from '../../../store/database';
import type { Link } from '../link';
import type { Audience, PayloadCipher } from './cipher';
import type { MailStore } from './mail-store';
import { type EncryptableKind, type PayloadInput, type PayloadKind, SUBJECT_GROUPS } from './payloads';

interface StreamWriterDeps {
  db: Database;
  link: Link;
  mail: MailStore;
  cipher: PayloadCipher;
}

/**
 * Sends payloads through JetStream, once and in order. A payload is saved in the same transaction as the change that
 * caused it, and is published until the server acknowledges it.
 */
export class StreamWriter {
  private readonly deps: StreamWriterDeps;
  private isFlushing = false;
  private flushing = Promise.resolve();

  constructor(deps: StreamWriterDeps) {
    this.deps = deps;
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

  /** Like `send`, but encrypted if some host is outside the audience. */
  sendFor<Kind extends EncryptableKind>(
    audience: Audience,
    kind: Kind,
    to: string,
    fields: PayloadInput<Kind>,
  ): string {
    const encrypted = this.deps.cipher.encrypt({ ...fields, kind }, audience);
    return encrypted ? this.send('sealed', to, encrypted) : this.send(kind, to, fields);
  }

  /** Resolves once the server has every saved payload, or cannot be given more. */
  flush(): Promise<void> {
    if (this.isFlushing) return this.flushing;
    this.isFlushing = true;
    this.flushing = this.publishInOrder();
    this.deps.link.inBackground(this.flushing);
    return this.flushing;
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
}
