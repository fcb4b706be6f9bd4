import { randomUUID } from 'node:crypto';
import type { JsMsg } from '@nats-io/jetstream';
import { z } from 'zod';
import { errorData } from '../../../shared/contract/errors';
import { handleSchema } from '../../../shared/contract/fields';
import { parseJson } from '../../platform/lines';
import type { Member } from './member';
import { type Arrival, type Draft, type Kind, payloadSchemas } from './payloads';
import { REMEMBERED_MS } from './retention';
import type { Audience } from './sealing';
import { handleOf, peerOf } from './subjects';

const PLACES: Record<Kind, 'mail' | 'channel' | 'queue' | 'member'> = {
  message: 'mail',
  answer: 'mail',
  receipt: 'mail',
  post: 'channel',
  invited: 'member',
  gone: 'member',
  offer: 'queue',
  claim: 'queue',
  result: 'queue',
  cancel: 'queue',
  sealed: 'queue',
};
const sealedSchema = z.looseObject({ kind: z.enum(['post', 'offer', 'result']) });
const FORGET_EVERY_MS = 86_400_000;

export type Takers = { [Of in Kind]: (arrival: Arrival<Of>) => void };

/**
 * Carries payloads through JetStream, once and in order. One that goes is committed with what caused it, and is
 * published until the server has it. One that comes is committed with its effect and its id, and then acknowledged.
 */
export class Streams {
  /** Nothing waits in the common stream, so what is known of the queues is the present. */
  isCaughtUp = false;
  private readonly member: Member;
  private readonly takers: Takers;
  private isSending = false;
  private sending = Promise.resolve();
  private forgotAt = 0;

  constructor(member: Member, takers: Omit<Takers, 'sealed'>) {
    this.member = member;
    this.takers = { ...takers, sealed: (arrival) => this.takeSealed(arrival) };
  }

  /** `to` is a peer, a channel or a role, as the kind has it. Returns its id. */
  send<Of extends Kind>(kind: Of, to: string, draft: Draft<Of>, id: string = randomUUID()): string {
    const { subjects, name, store } = this.member;
    const subject = {
      mail: () => subjects.mail(to, kind, name),
      channel: () => subjects.post(to, name),
      member: () => subjects.membership('gone', name),
      queue: () => subjects.queue(to, kind, name),
    }[PLACES[kind]]();
    store.meshMail.addUnsent({ id, subject, payload: JSON.stringify({ id, ...draft }) });
    store.db.afterCommit(() => void this.sendAll());
    return id;
  }

  /** As `send`, but so that a host which may not look, and which it is not for, cannot read it. */
  sendTo<Of extends z.output<typeof sealedSchema>['kind']>(
    audience: Audience,
    kind: Of,
    to: string,
    draft: Draft<Of>,
  ): string {
    const sealed = this.member.sealing.seal({ ...draft, kind }, audience);
    return sealed ? this.send('sealed', to, sealed) : this.send(kind, to, draft);
  }

  async open(): Promise<void> {
    const { link, subjects, name } = this.member;
    this.isCaughtUp = false;
    await link.read(subjects.inbox(name), (message) => this.take(message, 0));
    const waiting = await link.read(subjects.commonStream, (message, since) => {
      const wasCaughtUp = this.isCaughtUp;
      this.isCaughtUp = message.info.pending === 0;
      const isQueued = this.take(message, since) !== 'channel';
      if (this.isCaughtUp && (isQueued || !wasCaughtUp)) this.member.teams.board.dispatch();
    });
    this.isCaughtUp ||= waiting === 0;
  }

  /** Resolves once the server has all, or cannot take it. */
  sendAll(): Promise<void> {
    if (this.isSending) return this.sending;
    this.isSending = true;
    this.sending = this.sendInOrder();
    this.member.inBackground(this.sending);
    return this.sending;
  }

  private async sendInOrder(): Promise<void> {
    const { link, store } = this.member;
    try {
      while (link.isConnected && !this.member.isDisposed) {
        const next = store.meshMail.nextUnsent();
        if (!next) return;
        const { subject, payload, id } = next;
        const refusal = await link.store(subject, payload, id).catch((error: unknown) => errorData(error).message);
        if (refusal) return link.restart(`The server did not take a message: ${refusal}.`);
        if (!this.member.isDisposed) store.meshMail.removeUnsent(next);
      }
    } finally {
      this.isSending = false;
    }
  }

  private takeSealed(arrival: Arrival<'sealed'>): void {
    const opened = sealedSchema.safeParse(this.member.sealing.open(arrival.payload)).data;
    const payload = opened && payloadSchemas[opened.kind].safeParse({ ...opened, id: arrival.payload.id }).data;
    if (payload) (this.takers[opened.kind] as (arrival: Arrival<Kind>) => void)({ ...arrival, payload });
  }

  private take(message: JsMsg, since: number): string | undefined {
    const { subjects, store, log } = this.member;
    const tokens = subjects.tokens(message.subject);
    const [place, handle, kind, sender] = tokens[0] === 'common' ? tokens.slice(1) : tokens;
    const peer = peerOf(sender);
    if (!peer || PLACES[kind as Kind] !== place) return undefined;
    const payload = payloadSchemas[kind as Kind].safeParse(parseJson(message.string())).data;
    const named = place === 'mail' ? '' : handleSchema.safeParse(handleOf(handle)).data;
    const at = message.time.getTime();
    if (!payload || named === undefined) log(`Skipped a malformed ${kind} from the mesh`);
    else
      store.db.transaction(() => {
        const take = this.takers[kind as Kind] as (arrival: Arrival<Kind>) => void;
        if (store.meshMail.see(`${peer} ${payload.id}`)) take({ peer, handle: named, at, isPast: at < since, payload });
      });
    if (Date.now() - this.forgotAt > FORGET_EVERY_MS) {
      this.forgotAt = Date.now();
      store.meshMail.forgetBefore(this.forgotAt - REMEMBERED_MS);
    }
    return place;
  }
}
