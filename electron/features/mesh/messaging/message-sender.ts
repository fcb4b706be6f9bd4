import { randomUUID } from 'node:crypto';
import { FROM_USER, isRemote } from '../../../../shared/contract/address';
import type { Receipt } from '../../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';
import type { Database } from '../../../store/database';
import { keyOf, type TeamActor } from '../../teams/actor';
import type { PendingReplies } from '../../teams/messages/pending-replies';
import { leadsToAnyTask, remoteSenderOf } from '../../teams/messages/reply-targets';
import type { Policies } from '../../teams/policies';
import type { Link } from '../link';
import type { Annotations } from '../presence/annotations';
import type { RemoteAgent } from '../presence/peers';
import type { MailStore } from '../streams/mail-store';
import type { StreamWriter } from '../streams/writer';
import type { ReceiptWaits } from './receipt-waits';

const MAX_UNSENT = 10_000;

type SendParams = Pick<CommandParams<'agent.send'>, 'id' | 'text' | 'isAnswer' | 'attachments'>;

interface MessageSenderDeps {
  db: Database;
  link: Link;
  mail: MailStore;
  writer: StreamWriter;
  receiptWaits: ReceiptWaits;
  annotations: Annotations;
  policies: Policies;
  pendingReplies: PendingReplies;
}

/** Sends the messages of this host's user and agents to the agents of other members. */
export class MessageSender {
  private readonly deps: MessageSenderDeps;

  constructor(deps: MessageSenderDeps) {
    this.deps = deps;
  }

  /** Saves the message. If the recipient's host is online, also waits for its receipt. */
  async send(actor: TeamActor, recipient: RemoteAgent, params: SendParams): Promise<Receipt> {
    const { link, mail, receiptWaits } = this.deps;
    const { peer, agent } = recipient;
    const key = keyOf(actor, params.id)?.concat(' ', agent.id);
    const id = mail.sentIdOf(key) ?? this.save(actor, recipient, params, key);
    await receiptWaits.waitWhileOnline(id, peer);
    const { state = 'queued', reason, code } = mail.findSent(id)?.receipt ?? {};
    if (code) throw new MusterError(code, reason ?? `${peer} has refused the message.`);
    const waitingReason = link.isConnected
      ? `Waiting for ${peer} to fetch it`
      : `Waiting for the mesh. ${link.problem ?? ''}`.replace(/\. ?$/, '');
    const isInTransit = state === 'queued' && (receiptWaits.has(id) || isRemote(peer));
    return { id: params.id ?? id, state, reason: reason ?? (isInTransit ? waitingReason : undefined) };
  }

  /** Returns the message's id. */
  private save(
    actor: TeamActor,
    { peer, id: agentId, agent: { name } }: RemoteAgent,
    { text, isAnswer, attachments }: SendParams,
    key: string | undefined,
  ): string {
    const { db, mail, writer, receiptWaits, annotations, policies, pendingReplies } = this.deps;
    const { self } = actor;
    if (attachments.length > 0) throw new MusterError('unsupported', 'Files cannot be sent to another host.');
    if (text.length > MAX_TEAM_TEXT_CHARS)
      throw new MusterError('too-large', 'A message to another host must be at most 100,000 characters.');
    if (mail.countUnsent() >= MAX_UNSENT)
      throw new MusterError(
        'offline',
        `${MAX_UNSENT} messages are already waiting for the mesh; try again once it is back.`,
      );
    // Writing to an agent that is waiting for a reply needs no approval.
    const question = self && pendingReplies.of(self).find((target) => remoteSenderOf(target)?.asker === name);
    if (self && (!question || policies.isClosed(self))) {
      const request = { subject: `message ${name}`, title: `Wants to send a message to ${name}`, summary: text };
      policies.require({ ...actor, self }, 'messaging', request);
    }

    const id = randomUUID();
    const carried = self && !isAnswer ? pendingReplies.carriedBy({ ...actor, self }) : [];
    const isOpen = leadsToAnyTask(carried);
    const fields = { from: self?.record.name ?? FROM_USER, text, hops: self ? pendingReplies.nextHops(self) : 0 };
    const re = isAnswer && question && remoteSenderOf(question)?.messageId;
    db.transaction(() => {
      if (re) writer.send('answer', peer, { ...fields, re }, id);
      else writer.send('message', peer, { ...fields, to: agentId, isAwaited: isOpen }, id);
      const to = { peer, agentId, name };
      mail.saveSent({ id, key, to, askerId: self?.record.id, pendingReplies: carried, isOpen });
      if (self && re) pendingReplies.remove(self, question);
      if (self) pendingReplies.recordSent(self, name, text);
      else if (isRemote(peer))
        annotations.addGuestRow(peer, { kind: 'message', from: FROM_USER, text, receipt: { id, state: 'sent' } });
    });
    // An answer gets no receipt, and a guest need not send one.
    if (!re && !isRemote(peer)) receiptWaits.add(id, agentId);
    return id;
  }
}
