import { randomUUID } from 'node:crypto';
import { FROM_USER, isRemote } from '../../../../shared/contract/address';
import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';
import { excerpt } from '../../../../shared/util/text';
import { keyOf, type TeamActor } from '../../teams/actor';
import type { RemoteMessages } from '../../teams/messages/remote-messages';
import { leadsToAnyTask } from '../../teams/messages/reply-targets';
import { addressOf } from '../presence/peer-agents';
import type { Peers, RemoteAgent } from '../presence/peers';
import type { MailStore, SentMessage } from '../streams/mail-store';
import { agentHops, type Received } from '../streams/payloads';
import type { Streams } from '../streams/streams';
import type { ReceiptWaits } from './receipt-waits';

const MAX_UNSENT = 10_000;

type SendParams = Pick<CommandParams<'agent.send'>, 'id' | 'text' | 'isAnswer' | 'attachments'>;

interface MessageSenderDeps {
  mail: MailStore;
  streams: Streams;
  receiptWaits: ReceiptWaits;
  peers: Peers;
  remoteMessages: RemoteMessages;
}

/** Sends the messages of this host's user and agents to the agents of other members, and handles what comes back. */
export class MessageSender {
  private readonly deps: MessageSenderDeps;

  constructor(deps: MessageSenderDeps) {
    this.deps = deps;
  }

  /** Saves the message. If the recipient's host is online, also waits for its receipt. */
  async send(actor: TeamActor, recipient: RemoteAgent, params: SendParams): Promise<Receipt> {
    const { mail, streams, receiptWaits } = this.deps;
    const { peer, agent } = recipient;
    const key = keyOf(actor, params.id)?.concat(' ', agent.id);
    const id = mail.sentIdOf(key) ?? this.save(actor, recipient, params, key);
    await receiptWaits.waitWhileOnline(id, peer);
    const { state = 'queued', reason, code } = mail.findSent(id)?.receipt ?? {};
    if (code) throw new MusterError(code, reason ?? `${peer} has refused the message.`);
    const isInTransit = state === 'queued' && (receiptWaits.has(id) || isRemote(peer));
    return { id: params.id ?? id, state, reason: reason ?? (isInTransit ? streams.waitingReason(peer) : undefined) };
  }

  onAnswer({ peer, payload: { re, from, text, hops, isNote } }: Received<'answer'>): void {
    const { mail, peers, remoteMessages } = this.deps;
    const sent = mail.markAnswered(re, peer);
    if (sent?.to && !sent.askerId && isRemote(peer)) return peers.addGuestRow(peer, { kind: 'said', text });
    if (!sent) return;
    const sender = addressOf(peer, from);
    const answerOf = sent.to ? addressOf(peer, sent.to.agentId) : sender;
    // A note from another host is untrusted, so it is delivered as an answer and never as this Muster's own note.
    remoteMessages.answer(sent.askerId, {
      from: sender,
      text: isNote ? `(No answer.) ${text}` : text,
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
        this.deps.mail.transaction(() => this.saveReceipt(sent, { state: 'failed', reason, code: 'not-found' }));
    }
  }

  /** Returns the message's id. */
  private save(
    actor: TeamActor,
    { peer, id: agentId, agent: { name } }: RemoteAgent,
    { text, isAnswer, attachments }: SendParams,
    key: string | undefined,
  ): string {
    const { mail, streams, receiptWaits, peers, remoteMessages } = this.deps;
    const { self } = actor;
    if (attachments.length > 0) throw new MusterError('unsupported', 'Files cannot be sent to another host.');
    if (text.length > MAX_TEAM_TEXT_CHARS)
      throw new MusterError('too-large', 'A message to another host must be at most 100,000 characters.');
    if (mail.countUnsent() >= MAX_UNSENT)
      throw new MusterError(
        'offline',
        `${MAX_UNSENT} messages are already waiting for the mesh; try again once it is back.`,
      );
    const { hops, re, pendingReplies, recordSent } = remoteMessages.prepare(actor, name, text, isAnswer);

    const id = randomUUID();
    const isOpen = leadsToAnyTask(pendingReplies);
    const fields = { from: self?.record.name ?? FROM_USER, text, hops };
    mail.transaction(() => {
      if (re) streams.send('answer', peer, { ...fields, re }, id);
      else streams.send('message', peer, { ...fields, to: agentId, isAwaited: isOpen }, id);
      mail.saveSent({ id, key, to: { peer, agentId, name }, askerId: self?.record.id, pendingReplies, isOpen });
      recordSent?.();
      if (!self && isRemote(peer))
        peers.addGuestRow(peer, { kind: 'message', from: FROM_USER, text, receipt: { id, state: 'sent' } });
    });
    // An answer gets no receipt, and a guest need not send one.
    if (!re && !isRemote(peer)) receiptWaits.add(id, agentId);
    return id;
  }

  /** A receipt with a `code` is a refusal, of which the sender is told. */
  private saveReceipt(sent: SentMessage, receipt: NonNullable<SentMessage['receipt']>): void {
    const { mail, receiptWaits, peers, remoteMessages } = this.deps;
    const { id, to, askerId, pendingReplies } = sent;
    mail.saveSent({ ...sent, receipt, isOpen: sent.isOpen && !receipt.code });
    receiptWaits.finish(id);
    if (!receipt.code || receiptWaits.hasCaller(id) || !to) return;
    const agentId = addressOf(to.peer, to.agentId);
    const text = `Your message to ${to.name} was refused. ${excerpt(receipt.reason ?? '', 400)}`.trim();
    if (askerId) remoteMessages.note(askerId, text, { replyTo: pendingReplies, hops: 1, answerOf: agentId });
    else peers.publishFailure(agentId, to.name, text);
  }
}
