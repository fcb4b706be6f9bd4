import { randomUUID } from 'node:crypto';
import { at, FROM_USER, isRemote, isUser } from '../../../shared/contract/address';
import type { Receipt } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { errorData, MusterError } from '../../../shared/contract/errors';
import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';
import { excerpt } from '../../../shared/util/text';
import type { Origin, RemoteSender } from '../../agents/member';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import type { TeamActor } from '../teams/actor';
import { keyOf } from '../teams/mail';
import { farOf, hopsFrom, leadsToTask, originOf } from '../teams/replies';
import type { Member } from './member';
import { type Arrival, agentHops, type Draft, type Payload } from './payloads';
import type { Takers } from './streams';

const MAX_UNSENT = 10_000;

/** A message or a post of this host's, for what comes back. It is a stored format. */
export interface Sent {
  id: string;
  key?: string;
  /** Absent for a post, which any member may answer. */
  to?: { peer: string; agentId: string; name: string };
  /** Absent for the user. */
  askerId?: string;
  /** What the asker owes again once it has the answer. It stays here, so no peer can make it up. */
  owed: Origin[];
  receipt?: Pick<Payload<'receipt'>, 'state' | 'reason' | 'code'>;
  /** A task waits for its answer. */
  isOpen: boolean;
}

/** A guest is its own sender. */
export const senderOf = (peer: string, from: string): string => (isRemote(peer) ? peer : at(from, peer));

const idOf = ({ peer, agentId }: NonNullable<Sent['to']>): string => senderOf(peer, agentId);

const OUTBOX_ID = /^mesh:(.+):(.+)$/;

/** Messages between hosts, with their receipts and answers. */
export class Letters {
  readonly takers: Pick<Takers, 'message' | 'answer' | 'receipt'> = {
    message: (arrival) => this.takeMessage(arrival),
    answer: (arrival) => this.takeAnswer(arrival),
    receipt: (arrival) => this.takeReceipt(arrival),
  };
  private readonly member: Member;
  /** By id, those that have no receipt yet. A caller that `waits` is told of a refusal itself. */
  private readonly underWay = new Map<string, PromiseWithResolvers<void> & { agentId: string; waits: boolean }>();

  constructor(member: Member) {
    this.member = member;
  }

  /** Stores the message, and while its host is online waits for that one's receipt. */
  async send(actor: TeamActor, params: CommandParams<'agent.send'>): Promise<Receipt> {
    const { store, peers } = this.member;
    const { peer, id: agentId, agent } = peers.find(params.agent);
    const key = keyOf(actor, params.id)?.concat(' ', agent.id);
    const to = { peer, agentId, name: agent.name };
    const { id } = store.meshMail.findSent<Sent>('key', key) ?? this.post(actor, params, to, key);
    const underWay = this.underWay.get(id);
    if (underWay && peers.isOnline(peer)) {
      underWay.waits = true;
      await this.whileHeard(peer, underWay.promise);
      underWay.waits = false;
    }
    const { state = 'queued', reason, code } = store.meshMail.findSent<Sent>('id', id)?.receipt ?? {};
    if (code) throw new MusterError(code, reason ?? `${peer} has refused it.`);
    const { isConnected, problem = '' } = this.member.link;
    const cause = isConnected
      ? `Waiting for ${peer} to fetch it`
      : `Waiting for the mesh. ${problem}`.replace(/\. ?$/, '');
    const away = this.underWay.has(id) || isRemote(peer) ? cause : undefined;
    return { id: params.id ?? id, state, reason: reason ?? (state === 'queued' ? away : undefined) };
  }

  /** Resolves once the agent's host has all that was sent to it. */
  arrived(agentId: string): Promise<unknown> {
    return Promise.all([...this.underWay.values()].flatMap((one) => (one.agentId === agentId ? one.promise : [])));
  }

  reply(from: Supervisor, { peer, re }: RemoteSender, text: string, hops: number, isNote: boolean): void {
    this.member.streams.send('answer', peer, { from: from.record.name, re, text, hops, isNote });
  }

  observe(happening: AgentChange): void {
    if (happening.type !== 'receipt') return;
    const { id, state, reason } = happening.receipt;
    const [, peer, re] = OUTBOX_ID.exec(id) ?? [];
    if (peer && re && state !== 'sent')
      this.member.streams.send('receipt', peer, { re, state, reason: reason && excerpt(reason, 1000) });
  }

  awaited(): Origin[] {
    return this.member.store.meshMail.openSent<Sent>().flatMap(({ owed }) => owed);
  }

  /** Tells those who wait for a member that has left that no answer will come. */
  giveUpOn(peer: string): void {
    const { meshMail } = this.member.store;
    for (const sent of meshMail.sentTo<Sent>(peer)) {
      const reason = `${peer} has left the mesh.`;
      const isUnheard = !sent.receipt && !isRemote(peer);
      if (isUnheard || sent.isOpen) this.settle(sent, { state: 'failed', reason, code: 'not-found' });
    }
  }

  /** What a member answers, if that was this host's to it. */
  answered(re: string | undefined, peer: string): Sent | undefined {
    const { meshMail } = this.member.store;
    const sent = meshMail.findSent<Sent>('id', re);
    if (!sent || (sent.to && sent.to.peer !== peer)) return undefined;
    meshMail.saveSent({ ...sent, isOpen: false });
    return sent;
  }

  private async whileHeard(peer: string, waiting: Promise<void>): Promise<void> {
    const heard = this.member.peers.whileHeard(peer);
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const timer = setTimeout(resolve, this.member.heartbeatMs * 2);
    heard.addEventListener('abort', resolve);
    await Promise.race([waiting, promise]);
    clearTimeout(timer);
    heard.removeEventListener('abort', resolve);
  }

  private post(
    actor: TeamActor,
    { text, isAnswer, attachments }: CommandParams<'agent.send'>,
    to: NonNullable<Sent['to']>,
    key: string | undefined,
  ): Sent {
    const { store, streams, teams, notes } = this.member;
    const { self } = actor;
    if (attachments.length > 0) throw new MusterError('unsupported', 'Files cannot be sent to another host.');
    if (text.length > MAX_TEAM_TEXT_CHARS)
      throw new MusterError('too-large', 'A message to another host must be at most 100,000 characters.');
    if (store.meshMail.countUnsent() >= MAX_UNSENT)
      throw new MusterError('offline', `${MAX_UNSENT} messages wait for the mesh already; try again once it is back.`);
    const asked = self?.record.member.turn.owed.find((origin) => farOf(origin)?.asker === to.name);
    if (self && (!asked || teams.policies.isClosed(self))) {
      const wish = { subject: `message ${to.name}`, title: `Wants to send a message to ${to.name}`, summary: text };
      teams.policies.require({ ...actor, self }, 'messaging', wish);
    }
    const owed = self && !isAnswer ? originOf({ ...actor, self }, { agent: self.record.id }).next : [];
    const sent: Sent = { id: randomUUID(), key, to, askerId: self?.record.id, owed, isOpen: leadsToTask(owed) };
    const draft = { from: self?.record.name ?? FROM_USER, text, hops: self ? hopsFrom(self) : 0 };
    const re = isAnswer && asked && farOf(asked)?.re;
    store.db.transaction(() => {
      if (re) streams.send('answer', to.peer, { ...draft, re }, sent.id);
      else streams.send('message', to.peer, { ...draft, to: to.agentId, isAwaited: sent.isOpen }, sent.id);
      store.meshMail.saveSent(sent);
      self?.ledger.commit(({ member: { turn } }) => {
        if (re) turn.owed = turn.owed.filter((origin) => origin !== asked);
        teams.replies.sent(self, to.name, text);
      });
      if (!self && isRemote(to.peer))
        notes.addRow(to.peer, { kind: 'message', from: FROM_USER, text, receipt: { id: sent.id, state: 'sent' } });
    });
    if (!re && !isRemote(to.peer))
      this.underWay.set(sent.id, { ...Promise.withResolvers(), agentId: to.agentId, waits: false });
    return sent;
  }

  private takeMessage(arrival: Arrival<'message'>): void {
    const { peer, payload } = arrival;
    let receipt: Omit<Draft<'receipt'>, 're'>;
    try {
      receipt = { state: 'queued', reason: this.deliver(arrival) };
    } catch (error) {
      if (!(error instanceof MusterError)) throw error;
      const { code, message } = errorData(error);
      receipt = { state: 'failed', reason: message, code: code as Payload<'receipt'>['code'] };
    }
    this.member.streams.send('receipt', peer, { ...receipt, re: payload.id });
  }

  /** Gives the reason that it waits. */
  private deliver({
    peer,
    payload: { id: re, to, from, text, hops, isAwaited },
  }: Arrival<'message'>): string | undefined {
    const { teams, mesh, store } = this.member;
    const agent = teams.roster.find(to);
    const { name } = agent.record;
    const message = { id: `mesh:${peer}:${re}`, text, from: senderOf(peer, from) };
    const isUsers = isUser(message.from);
    const refusal =
      mesh.gate.refusal(peer, 'send', agent) ??
      (!isUsers && teams.policies.isClosed(agent) ? `${name} takes no messages from outside its family.` : undefined);
    if (refusal) throw new MusterError('forbidden', refusal);
    if (agent.status === 'exited') throw new MusterError('not-running', `${name} has exited; resume it first.`);
    if (agent.outbox.isFull) throw new MusterError('invalid', `The queue of ${name} is full; try again later.`);
    if (isUsers) {
      agent.outbox.add(message);
      store.db.afterCommit(() => teams.inBackground(agent.wake()));
    } else {
      const origins = [{ to: { far: { peer, re, asker: message.from, isAwaited } }, next: [] }];
      teams.mail.deliver(agent, { ...message, exchange: { origins, hops: agentHops(hops) } }, { wakes: true });
    }
    return agent.outbox.reason;
  }

  private takeAnswer({ peer, payload: { re, from, text, hops, isNote } }: Arrival<'answer'>): void {
    const { teams, notes } = this.member;
    const sent = this.answered(re, peer);
    const sender = senderOf(peer, from);
    if (sent?.to && !sent.askerId && isRemote(peer)) return notes.addRow(peer, { kind: 'said', text });
    const asker = teams.roster.get(sent?.askerId);
    if (!sent || !asker) return;
    // Another host's word is never passed on as Muster's own.
    const exchange = { origins: sent.owed, hops: agentHops(hops), answerOf: sent.to ? idOf(sent.to) : sender };
    teams.mail.answerFromAfar(asker, {
      from: sender,
      text: isNote ? `(No answer.) ${text}` : text,
      via: { kind: 'answer' },
      exchange,
    });
  }

  private takeReceipt({ peer, payload: { re, state, reason, code } }: Arrival<'receipt'>): void {
    const sent = this.member.store.meshMail.findSent<Sent>('id', re);
    if (sent?.to?.peer === peer) this.settle(sent, { state, reason, code });
  }

  private settle(sent: Sent, receipt: NonNullable<Sent['receipt']>): void {
    const { store, teams } = this.member;
    const [{ id: re }, { code, reason }] = [sent, receipt];
    const underWay = this.underWay.get(re);
    store.meshMail.saveSent({ ...sent, receipt, isOpen: sent.isOpen && !code });
    this.underWay.delete(re);
    store.db.afterCommit(() => underWay?.resolve());
    if (!code || underWay?.waits || !sent.to) return;
    const asker = teams.roster.get(sent.askerId);
    const text = `Your message to ${sent.to.name} was refused. ${excerpt(reason ?? '', 400)}`.trim();
    if (asker) teams.mail.note(asker, text, { origins: sent.owed, hops: 1, answerOf: idOf(sent.to) });
    const notice = { agentId: idOf(sent.to), agentName: sent.to.name, kind: 'failed', text } as const;
    if (!sent.askerId) this.member.publish({ type: 'notice', notice });
  }
}
