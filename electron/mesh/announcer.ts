import { randomUUID } from 'node:crypto';
import type { Agent } from '../../shared/agent';
import type { HostEvent, Notice } from '../../shared/events';
import type { Member } from './member';
import type { HostPresence } from './presence-payload';

/** An agent at work changes many times a second. */
const GATHER_MS = 50;

/** A mirror is no agent of Muster's. */
export const isShared = ({ mirror }: { mirror?: unknown }): boolean => !mirror;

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
    this.heart = setInterval(() => this.tell({}), this.member.heartbeatMs);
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

  whole(): HostPresence {
    const agents = this.member.teams.roster.list().filter(isShared);
    return { ...this.beat(), ...this.settings(), agents, isWhole: true };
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

  tellSoon(): void {
    if (this.heart) this.gathering ??= setTimeout(() => this.flush() || this.tell({}), GATHER_MS);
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
      ...(hasNewSettings && this.settings()),
      agents: changed.flatMap(([, agent]) => agent ?? []),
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

  /** In place of what is too large goes a heartbeat. Peers see the gap, and ask for the whole. */
  private tell(news: Partial<HostPresence>): void {
    const { link, subjects, name } = this.member;
    const publish = (presence: object): boolean => link.publish(subjects.presence(name), JSON.stringify(presence));
    if (!publish({ ...this.beat(), ...news })) publish(this.beat());
  }
}
