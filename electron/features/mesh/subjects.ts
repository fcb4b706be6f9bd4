// The subjects and streams on the server, and who may use which. docs/mesh-protocol.md documents them.
import { at, GUESTS, splitAddress } from '../../../shared/contract/address';
import type { Guest } from '../../../shared/contract/mesh/inputs';

const GUEST_PREFIX = `${GUESTS}_`;

/** A member's name in a subject. */
export function tokenOf(peer: string): string {
  const { local, host } = splitAddress(peer);
  return host ? GUEST_PREFIX + local : local;
}

/** Undefined if the token is not a valid member's name. */
export function peerOf(token = ''): string | undefined {
  const [, isGuest, name] = /^(guest_)?([a-z0-9][a-z0-9-]{0,31})$/.exec(token) ?? [];
  return isGuest && name ? at(name, GUESTS) : name === GUESTS ? undefined : name;
}

/** A dot would split the name of a channel or a role in two. */
const handleToken = (handle: string): string => handle.replaceAll('.', '~');
export const handleOf = (token = ''): string => token.replaceAll('~', '.');

/** The part of a stream that a member reads. */
export interface StreamFilter {
  stream: string;
  filter: string;
}

interface Permissions {
  publish: { allow: string[] };
  subscribe: { allow: string[] };
}

/** Every subject names its sender, and the server lets only that member publish on it. */
export class Subjects {
  readonly root: string;
  readonly mailStream: StreamFilter;
  readonly commonStream: StreamFilter;

  constructor(space: string) {
    this.root = `muster.v1.${space}`;
    this.mailStream = { stream: `MUSTER_V1_${space}_MAIL`, filter: `${this.root}.mail.>` };
    this.commonStream = { stream: `MUSTER_V1_${space}_COMMON`, filter: `${this.root}.common.>` };
  }

  presence(from: string): string {
    return `${this.root}.presence.${tokenOf(from)}`;
  }

  direct(kind: 'call' | 'reply' | 'news', to: string, from: string): string {
    return `${this.root}.${kind}.${tokenOf(to)}.${tokenOf(from)}`;
  }

  mail(to: string, kind: string, from: string): string {
    return `${this.root}.mail.${tokenOf(to)}.${kind}.${tokenOf(from)}`;
  }

  post(channel: string, from: string): string {
    return `${this.root}.common.channel.${handleToken(channel)}.post.${tokenOf(from)}`;
  }

  queue(role: string, kind: string, from: string): string {
    return `${this.root}.common.queue.${handleToken(role)}.${kind}.${tokenOf(from)}`;
  }

  membership(kind: 'invited' | 'gone', member: string): string {
    return `${this.root}.common.member.all.${kind}.${tokenOf(member)}`;
  }

  inboxPrefix(member: string): string {
    return `_INBOX.${tokenOf(member)}`;
  }

  inbox(member: string): StreamFilter {
    return { ...this.mailStream, filter: `${this.root}.mail.${tokenOf(member)}.>` };
  }

  /** A subject's tokens after the space's root. */
  tokens(subject: string): string[] {
    return subject.startsWith(`${this.root}.`) ? subject.slice(this.root.length + 1).split('.') : [];
  }

  permissions(member: string, guest: Guest | undefined): Permissions {
    const { publish, subscribe, streams } = guest ? this.ofGuest(member, guest) : this.ofHost(member);
    const token = tokenOf(member);
    // The subject that creates a consumer ends in its filter, so the server can limit what a member reads.
    const consuming = [this.inbox(member), ...streams].flatMap(({ stream, filter }) => [
      `$JS.API.CONSUMER.CREATE.${stream}.${token}.${filter}`,
      `$JS.API.CONSUMER.INFO.${stream}.${token}`,
      `$JS.API.CONSUMER.MSG.NEXT.${stream}.${token}`,
      `$JS.ACK.${stream}.${token}.>`,
    ]);
    return {
      publish: { allow: [this.presence(member), ...publish, ...consuming] },
      subscribe: { allow: [`${this.inboxPrefix(member)}.>`, ...subscribe] },
    };
  }

  private ofHost(host: string): { publish: string[]; subscribe: string[]; streams: StreamFilter[] } {
    return {
      publish: [
        this.direct('call', '*', host),
        `${this.direct('reply', '*', host)}.*`,
        this.direct('news', '*', host),
        this.mail('*', '*', host),
        this.post('*', host),
        this.membership('gone', host),
        this.queue('*', '*', host),
      ],
      subscribe: [
        this.presence('*'),
        this.direct('call', host, '*'),
        `${this.direct('reply', host, '*')}.*`,
        this.direct('news', host, '*'),
      ],
      streams: [this.commonStream],
    };
  }

  private ofGuest(guest: string, { role, publish }: Guest): ReturnType<Subjects['ofHost']> {
    const roles = role ? [role] : [];
    return {
      publish: [
        ...['answer', 'receipt'].map((kind) => this.mail('*', kind, guest)),
        ...publish.map((channel) => this.post(channel, guest)),
        ...roles.flatMap((own) => ['claim', 'result'].map((kind) => this.queue(own, kind, guest))),
      ],
      subscribe: [],
      streams: roles.map((own) => ({
        ...this.commonStream,
        filter: `${this.root}.common.queue.${handleToken(own)}.>`,
      })),
    };
  }
}
