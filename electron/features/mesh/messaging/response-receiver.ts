import { isRemote } from '../../../../shared/contract/address';
import type { HostEvent } from '../../../../shared/contract/events';
import { excerpt } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { Database } from '../../../store/database';
import type { Delivery } from '../../teams/messages/delivery';
import type { Annotations } from '../presence/annotations';
import type { MailStore, SentMessage } from '../streams/mail-store';
import { agentHops, type Received } from '../streams/payloads';
import type { ReceiptWaits } from './receipt-waits';
import { addressOf } from './recipients';

interface ResponseReceiverDeps {
  db: Database;
  mail: MailStore;
  receiptWaits: ReceiptWaits;
  annotations: Annotations;
  agents: Agents;
  delivery: Delivery;
  publish(event: HostEvent): void;
}

/** Handles the receipts and the answers that come back for this host's messages. */
export class ResponseReceiver {
  private readonly deps: ResponseReceiverDeps;

  constructor(deps: ResponseReceiverDeps) {
    this.deps = deps;
  }

  onAnswer({ peer, payload: { re, from, text, hops, isNote } }: Received<'answer'>): void {
    const { mail, annotations, agents, delivery } = this.deps;
    const sent = mail.markAnswered(re, peer);
    if (sent?.to && !sent.askerId && isRemote(peer)) return annotations.addGuestRow(peer, { kind: 'said', text });
    const asker = agents.get(sent?.askerId);
    if (!sent || !asker) return;
    const sender = addressOf(peer, from);
    const answerOf = sent.to ? addressOf(peer, sent.to.agentId) : sender;
    // A note from another host is untrusted, so it is delivered as an answer and never as this Muster's own note.
    delivery.answerFromRemote(asker, {
      from: sender,
      text: isNote ? `(No answer.) ${text}` : text,
      via: { kind: 'answer' },
      routing: { replyTo: sent.pendingReplies, hops: agentHops(hops), answerOf },
    });
  }

  onReceipt({ peer, payload: { re, state, reason, code } }: Received<'receipt'>): void {
    const sent = this.deps.mail.findSent(re);
    if (sent?.to?.peer === peer) this.saveReceipt(sent, { state, reason, code });
  }

  /** Tells everyone who waits for a member that has left that no answer will come. */
  onPeerLeft(peer: string): void {
    const reason = `${peer} has left the mesh.`;
    for (const sent of this.deps.mail.sentTo(peer)) {
      const needsReceipt = !sent.receipt && !isRemote(peer);
      if (needsReceipt || sent.isOpen)
        this.deps.db.transaction(() => this.saveReceipt(sent, { state: 'failed', reason, code: 'not-found' }));
    }
  }

  /** A receipt with a `code` is a refusal, of which the sender is told. */
  private saveReceipt(sent: SentMessage, receipt: NonNullable<SentMessage['receipt']>): void {
    const { db, mail, receiptWaits, agents, delivery, publish } = this.deps;
    const { id, to, askerId, pendingReplies } = sent;
    mail.saveSent({ ...sent, receipt, isOpen: sent.isOpen && !receipt.code });
    db.afterCommit(() => receiptWaits.finish(id));
    if (!receipt.code || receiptWaits.hasCaller(id) || !to) return;
    const agentId = addressOf(to.peer, to.agentId);
    const text = `Your message to ${to.name} was refused. ${excerpt(receipt.reason ?? '', 400)}`.trim();
    const asker = agents.get(askerId);
    if (asker) delivery.note(asker, text, { replyTo: pendingReplies, hops: 1, answerOf: agentId });
    if (!askerId) publish({ type: 'notice', notice: { agentId, agentName: to.name, kind: 'failed', text } });
  }
}
