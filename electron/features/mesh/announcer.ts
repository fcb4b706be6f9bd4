import { randomUUID } from 'node:crypto';
import { isRemote } from '../../../shared/contract/address';
import type { Agent, Notice } from '../../../shared/contract/agents/schemas';
import type { HostEvent } from '../../../shared/contract/events';
import { accessOf } from '../../../shared/contract/mesh/access';
import type { HostPresence } from '../../../shared/contract/mesh/schemas';
import type { Member } from './member';
import { onWire } from './presence-payload';
import { isShared, presenceFor } from './visibility';

/** An agent at work changes many times a second. */
const GATHER_MS = 50;

/** Tells the space of this host: all at first, then what changes, and between changes a heartbeat of fixed size. */
export class Announcer {
  instance = '';
  private readonly member: Member;
  private readonly agents = new Map<string, Agent | undefined>();
  private notices: Notice[] = [];
  private hasNewSettings = false;
  private revision = 0;
  private heart: NodeJS.Timeout | undefined;
  private gathering: NodeJS.Timeout | undefined;

  constructor(member: Member) {
    this.member = member;
  }

  start(): void {
    this.instance = randomUUID();
    this.heart = setInterval(() => this.publish(this.beat()), this.member.heartbeatMs);
    this.tell(this.whole());
  }

  stop(): void {
    clearInterval(this.heart);
    this.heart = undefined;
    this.forgetChanges();
  }

  sayFarewell(): void {
    const { link, subjects, name } = this.member;
    if (this.heart) link.publish(subjects.presence(name), JSON.stringify({ isLeaving: true }));
    this.stop();
  }

  /** With a `peer`, as much as that may see. */
  whole(peer?: string): HostPresence {
    const agents = this.member.teams.roster.list().filter(isShared).map(onWire);
    const whole = { ...this.beat(), ...this.settings(), agents, isWhole: true };
    return peer ? this.seenBy(peer, whole) : whole;
  }

  hear(event: HostEvent): void {
    if (!this.heart) return;
    if (event.type === 'agent' && isShared(event.agent)) this.agents.set(event.agent.id, event.agent);
    else if (event.type === 'agent-removed') this.agents.set(event.agentId, undefined);
    else if (event.type === 'notice') this.notices.push(event.notice);
    else if (event.type === 'workspaces') this.hasNewSettings = true;
    else return;
    this.tellSoon();
  }

  settingsChanged(): void {
    this.hasNewSettings = true;
    this.flush();
  }

  /** A peer may now see more or less of every agent. */
  accessChanged(): void {
    this.flush();
    if (!this.heart) return;
    this.revision++;
    this.tell(this.whole());
  }

  tellSoon(): void {
    if (this.heart) this.gathering ??= setTimeout(() => this.flush() || this.publish(this.beat()), GATHER_MS);
  }

  /** True if there was something to tell. */
  flush(): boolean {
    const { notices, hasNewSettings } = this;
    const changed = [...this.agents];
    const hasNews = hasNewSettings || changed.length + notices.length > 0;
    if (hasNews || !this.heart) this.forgetChanges();
    else this.gathering = undefined;
    if (!hasNews || !this.heart) return false;
    this.revision++;
    this.tell({
      ...this.beat(),
      ...(hasNewSettings && this.settings()),
      agents: changed.flatMap(([, agent]) => (agent ? onWire(agent) : [])),
      removed: changed.flatMap(([id, agent]) => (agent ? [] : id)),
      notices,
    });
    return true;
  }

  private forgetChanges(): void {
    clearTimeout(this.gathering);
    this.gathering = undefined;
    this.agents.clear();
    this.notices = [];
    this.hasNewSettings = false;
  }

  private beat(): HostPresence {
    return { instance: this.instance, revision: this.revision, heartbeatMs: this.member.heartbeatMs };
  }

  private settings(): Partial<HostPresence> {
    const { gate, around } = this.member.mesh;
    const usable = around.workspaces.list().filter(({ trusted }) => trusted);
    return {
      publicKey: this.member.sealing.publicKey,
      access: gate.all,
      workspaces: usable.map(({ id, name, path, branch }) => ({
        id,
        name,
        path,
        branch,
        repository: this.member.repositories.of(id),
      })),
    };
  }

  private seenBy(peer: string, presence: HostPresence): HostPresence {
    const { mesh, teams } = this.member;
    return presenceFor(peer, accessOf(mesh.gate.all, peer), presence, (id) => teams.roster.get(id)?.record.workspaceId);
  }

  /**
   * Every host reads the presence subject, so where some may not see all, each is told by itself and only a heartbeat
   * goes there. The same goes in place of what is too large. A peer that has missed something sees the gap, and asks.
   */
  private tell(presence: HostPresence): void {
    const { link, subjects, name, mesh, peers } = this.member;
    const showsAll = mesh.gate.showsAll();
    for (const { name: peer, isOnline } of showsAll ? [] : peers.list())
      if (isOnline && !isRemote(peer))
        link.publish(subjects.direct('news', peer, name), JSON.stringify({ presence: this.seenBy(peer, presence) }));
    if (!showsAll || !this.publish(presence)) this.publish(this.beat());
  }

  private publish(presence: HostPresence): boolean {
    const { link, subjects, name } = this.member;
    return link.publish(subjects.presence(name), JSON.stringify(presence));
  }
}
