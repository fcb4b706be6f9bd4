import { isUser } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import type { CommandName } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { HostEvent } from '../../../shared/contract/events';
import type { News } from '../../agents/briefing';
import type { OutboxEntry } from '../../agents/record';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange, Teamwork, Terms } from '../../agents/teamwork';
import type { Actor } from '../../core/actor';
import type { Log } from '../../platform/log';
import type { Environment } from '../../platform/spawn';
import type { Answer, Provider } from '../../providers/provider';
import type { Store } from '../../store/store';
import type { Workspaces } from '../../workspaces/workspaces';
import type { Work } from '../worktrees/work';
import { Asks } from './asks';
import { Board } from './board';
import { Channels } from './channels';
import { Families, familyOf } from './families';
import { Library } from './files/library';
import { Guards } from './guards';
import { Mail } from './mail';
import { Pauses } from './pauses';
import { Policies } from './policies';
import type { RemoteTeams } from './remote-teams';
import { Replies } from './replies';
import { Scopes } from './scopes';
import { Starts } from './starts';
import { Unfinished } from './unfinished';

interface Surroundings {
  store: Store;
  workspaces: Workspaces;
  work: Work;
  log: Log;
  publish(event: HostEvent): void;
  env(): Promise<Environment>;
  roster(): Roster;
  providers(): Provider[];
  afar(): RemoteTeams | undefined;
  /** Runs a command as if it had just been called. */
  run(name: CommandName, input: unknown, actor: Actor): Promise<unknown>;
}

/** Everything that agents do with each other: its parts, and what they have in common. */
export class Teams implements Teamwork {
  readonly around: Surroundings;
  readonly store: Store;
  readonly families = new Families(this);
  readonly policies = new Policies(this);
  readonly asks = new Asks(this);
  readonly mail = new Mail(this);
  readonly replies = new Replies(this);
  readonly unfinished = new Unfinished(this);
  readonly scopes = new Scopes(this);
  readonly channels = new Channels(this);
  readonly guards = new Guards(this);
  readonly starts = new Starts(this);
  readonly library = new Library(this);
  readonly board: Board;
  readonly pauses: Pauses;
  /** Others that follow what agents do. Each is called inside the transaction. */
  readonly observers: Teamwork['observe'][] = [];
  isDisposed = false;

  constructor(around: Surroundings) {
    this.around = around;
    this.store = around.store;
    this.board = new Board(this);
    this.pauses = new Pauses(this);
  }

  get roster(): Roster {
    return this.around.roster();
  }

  /** Absent while this host is in no mesh. */
  get afar(): RemoteTeams | undefined {
    return this.around.afar();
  }

  /** Every agent but the user's shells. */
  all(): Supervisor[] {
    return this.roster.all().filter(({ provider }) => provider.kind !== 'shell');
  }

  /** Whether the agent gets what a peer's user or agent sends. */
  takesFrom(agent: Supervisor, peer: string, from: string): boolean {
    return this.afar?.admits(peer, agent) === true && (isUser(from) || !this.policies.isClosed(agent));
  }

  changed(part: Extract<HostEvent, { type: 'team' }>['part']): void {
    this.store.db.afterCommit(() => this.around.publish({ type: 'team', part }));
  }

  /** An expected failure shows as its agent's problem. */
  inBackground(working: Promise<unknown>): void {
    working.catch((error: unknown) => {
      if (!this.isDisposed && !(error instanceof MusterError)) this.around.log('Work for a team failed', error);
    });
  }

  dispose(): void {
    this.isDisposed = true;
    this.guards.dispose();
  }

  observe(agent: Supervisor, happening: AgentChange): void {
    if (agent.provider.kind === 'shell') return;
    if (happening.type === 'receipt' && happening.entry.exchange) this.changed('messages');
    this.afar?.letters.observe(happening);
    this.guards.observe(agent, happening);
    this.replies.observe(agent, happening);
    this.board.observe(agent, happening);
    for (const observe of this.observers) observe(agent, happening);
  }

  pump(agent: Supervisor): void {
    if (agent.provider.kind === 'shell' || agent.isRecovering) return;
    for (const part of [this.guards, this.asks, this.pauses, this.board, this.mail]) part.pump(agent);
  }

  holdUp(agent: Supervisor, entry: OutboxEntry): string | undefined {
    return this.pauses.holdUp(agent, entry) ?? this.asks.holdUp(agent, entry);
  }

  news(agent: Supervisor, maxChars: number): News | undefined {
    return agent.provider.kind === 'shell' || agent.isDisposed ? undefined : this.channels.news(agent, maxChars);
  }

  terms(agent: Supervisor): Terms {
    return this.policies.terms(agent);
  }

  isBlocked(agent: Supervisor): boolean {
    return this.asks.isBlocking(agent);
  }

  answer(agent: Supervisor, request: Request, answer: Answer): Promise<void> {
    return this.asks.answer(agent, request, answer);
  }

  describe(agent: Supervisor): Pick<Agent, 'role' | 'team'> {
    if (agent.provider.kind === 'shell') return {};
    const {
      role,
      team: name,
      channels,
      publish,
      limits,
      familyLimits,
      isDetached = false,
      allWorkspaces,
    } = agent.record.member;
    const rules = {
      isPaused: this.pauses.holds(agent),
      policy: this.policies.of(agent),
      ownPolicy: this.policies.own(agent),
    };
    return {
      role,
      team: {
        family: familyOf(agent),
        name,
        channels,
        publish,
        limits,
        familyLimits,
        isDetached,
        allWorkspaces,
        ...rules,
      },
    };
  }

  removing(agent: Supervisor): void {
    this.store.db.transaction(() => {
      for (const { request, deed } of agent.record.member.asks)
        if (deed.type === 'guard') this.pauses.giveUp(request.id);
      agent.ledger.commit(({ member }) => {
        member.isSidelined = true;
        agent.outbox.drop();
        this.replies.abandon(agent, 'was removed');
      });
      this.board.release(agent);
      this.board.cancelAllOf(agent);
      this.guards.inheritLimits(agent);
      this.families.orphan(agent);
    });
  }
}
