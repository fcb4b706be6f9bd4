import { hash } from 'node:crypto';
import { FROM_USER } from '../../../shared/contract/address';
import { MusterError } from '../../../shared/contract/errors';
import {
  DEFAULT_FAMILY_LIMITS,
  DEFAULT_LIMITS,
  LIMIT_LABELS,
  type Limit,
  TALLIES,
  type Tally,
} from '../../../shared/contract/teams/constants';
import type { Tallies } from '../../../shared/contract/teams/schemas';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import type { Answer } from '../../providers/provider';
import { isOwnTool } from './replies';
import type { Teams } from './teams';

const MINUTE_MS = 60_000;
const LONGEST_TIMER_MS = 3_600_000;

interface Excess {
  limit: Limit;
  most: number;
  isFamily?: boolean;
}

/** What is watched while a host runs. Times are monotonic, so a laptop's sleep does not count. */
interface Watch {
  workingSince?: number;
  progressAt: number;
  timer?: NodeJS.Timeout;
  /** By kind of row, the last one and how often it has come. Anything new clears all. */
  repeats: Map<string, { digest: string; count: number }>;
}

const isTally = (limit: Limit): limit is Tally => limit in DEFAULT_FAMILY_LIMITS;

function addTo(tallies: Tallies, more: Tallies): void {
  for (const tally of TALLIES) if (more[tally]) tallies[tally] = (tallies[tally] ?? 0) + more[tally];
}

/**
 * Counts what agents and families use. A limit that was set counts all their work. A default counts only a team's,
 * since the user last spoke to it.
 */
export class Guards {
  private readonly teams: Teams;
  private readonly watches = new Map<Supervisor, Watch>();

  constructor(teams: Teams) {
    this.teams = teams;
  }

  observe(agent: Supervisor, happening: AgentChange): void {
    const watch = this.watchOf(agent);
    const { member, parentId, state } = agent.record;
    if (happening.type === 'turn-started') {
      if (member.turn.hops === 0)
        for (const { record } of parentId ? [agent] : this.teams.families.membersOf(agent))
          record.member.unattended = {};
      this.count(agent, { turns: 1 });
    } else if (happening.type === 'usage') {
      const { tokens, costUsd: cost } = happening;
      this.count(agent, { tokens: tokens && tokens.input + tokens.output, cost });
    } else if (happening.type === 'receipt' && happening.receipt.state === 'sent') {
      const { exchange, excerpt = '' } = happening.entry;
      if (!exchange?.hops) watch.repeats.clear();
      this.noteRepeat(watch, 'message', excerpt);
    } else if (happening.type === 'row' && state.turn) {
      const { body, detail = '', isNew } = happening;
      watch.progressAt = performance.now();
      if (body.kind === 'said' && isNew) this.noteRepeat(watch, 'said', body.text);
      if (body.kind !== 'tool') return;
      if (isNew) this.count(agent, { toolCalls: 1 });
      // Muster's own calls show no arguments, and a wait is rightly repeated.
      if (isOwnTool(body)) watch.repeats.clear();
      else if (body.state !== 'active') this.noteRepeat(watch, 'tool', body.title + detail);
    }
  }

  /** Trips only where it would stop something: a turn, or a message that is next. */
  pump(agent: Supervisor): void {
    const watch = this.watchOf(agent);
    const { state, outbox, isQueuePaused, member } = agent.record;
    this.keepTime(agent, watch);
    const [next] = outbox;
    const isNext = next && !next.isSent && !isQueuePaused && !this.teams.holdUp(agent, next);
    if (member.heldBy || !(state.turn || isNext)) return;

    const hops = state.turn ? member.turn.hops : (next?.exchange?.hops ?? 0);
    const hasDefaults = hops > 0 || (state.turn !== undefined && this.teams.families.membersOf(agent).length > 1);
    const sinceProgress = watch.workingSince === undefined ? 0 : (performance.now() - watch.progressAt) / MINUTE_MS;
    const outputs = ['said', 'tool'].map((kind) => watch.repeats.get(kind)?.count ?? 0);
    const isNewWork = !state.turn && watch.repeats.get('message')?.digest !== hash('sha256', next?.excerpt ?? '');
    const excess = this.excess(agent, hasDefaults, {
      turns: state.turn ? 0 : 1,
      toolCalls: 0,
      minutes: 0,
      tokens: 0,
      cost: 0,
      stalledMinutes: sinceProgress,
      repeats: isNewWork ? 0 : Math.max(...outputs),
      replies: state.turn ? 0 : Math.max(0, hops - 1),
    });
    if (excess) this.trip(agent, excess);
    else if (watch.workingSince !== undefined) this.arm(agent, watch, sinceProgress);
  }

  /** Throws, having tripped, if the agent may not start one more. */
  requireRoom(parent: Supervisor): void {
    const excess = this.excess(parent, true, { children: 1, depth: this.teams.families.depthOf(parent) + 1 });
    if (excess) throw new MusterError('guard', `${this.trip(parent, excess)} The user has been asked.`);
  }

  count({ record: { member } }: Supervisor, more: Tallies): void {
    for (const tallies of [member.spent, member.unattended]) addTo(tallies, more);
  }

  /** What a child has used still counts once it is removed. */
  inheritLimits(agent: Supervisor): void {
    clearTimeout(this.watches.get(agent)?.timer);
    this.watches.delete(agent);
    const { spent, unattended } = agent.record.member;
    this.teams.families.parentOf(agent)?.ledger.commit(({ member }) => {
      addTo(member.spent, spent);
      addTo(member.unattended, unattended);
    });
  }

  answered(agent: Supervisor, requestId: string, limit: Limit, { decision, text }: Answer): void {
    const { pauses, families } = this.teams;
    if (decision === 'deny') {
      pauses.giveUp(requestId);
      if (text) agent.outbox.add({ text, from: FROM_USER, place: 'first' });
      this.watchOf(agent).repeats.clear();
      return;
    }
    if (limit === 'depth')
      agent.record.member.limits = { ...agent.record.member.limits, depth: families.depthOf(agent) + 1 };
    for (const held of pauses.heldBy(requestId))
      held.ledger.commit(({ member, outbox }) => {
        member.unattended = {};
        if (isTally(limit)) delete member.spent[limit];
        for (const { exchange } of outbox) if (exchange) exchange.hops = Math.min(exchange.hops, 1);
        this.watchOf(held).repeats.clear();
        pauses.release(held);
      });
  }

  dispose(): void {
    for (const { timer } of this.watches.values()) clearTimeout(timer);
  }

  private watchOf(agent: Supervisor): Watch {
    const watch = this.watches.get(agent) ?? { progressAt: 0, repeats: new Map() };
    this.watches.set(agent, watch);
    return watch;
  }

  private noteRepeat({ repeats }: Watch, kind: string, text: string): void {
    const digest = hash('sha256', text);
    const last = repeats.get(kind);
    if (last && last.digest !== digest) repeats.clear();
    repeats.set(kind, { digest, count: last?.digest === digest ? last.count + 1 : 1 });
  }

  /** Time spent waiting for the user is not work. */
  private keepTime(agent: Supervisor, watch: Watch): void {
    const now = performance.now();
    if (watch.workingSince === undefined) watch.progressAt = now;
    else this.count(agent, { minutes: (now - watch.workingSince) / MINUTE_MS });
    watch.workingSince = agent.status === 'working' && agent.record.state.turn ? now : undefined;
    clearTimeout(watch.timer);
    watch.timer = undefined;
  }

  private arm(agent: Supervisor, watch: Watch, sinceProgress: number): void {
    const { limits, spent, unattended } = agent.record.member;
    const members = this.teams.families.membersOf(agent);
    const { most, used } = this.familyUse(members, 'minutes');
    const left = Math.min(
      (limits.stalledMinutes ?? DEFAULT_LIMITS.stalledMinutes) - sinceProgress,
      limits.minutes === undefined
        ? DEFAULT_LIMITS.minutes - (unattended.minutes ?? 0)
        : limits.minutes - (spent.minutes ?? 0),
      (most - used) / members.length,
    );
    // A default that does not apply to this turn is past for good.
    const delay = left < 0 ? MINUTE_MS : Math.min(left * MINUTE_MS + 50, LONGEST_TIMER_MS);
    watch.timer = setTimeout(() => agent.moveOn(), delay).unref();
  }

  private familyUse(members: Supervisor[], tally: Tally): { most: number; used: number; isSet: boolean } {
    const set = members.flatMap(({ record }) => record.member.familyLimits[tally] ?? []);
    const isSet = set.length > 0;
    const used = members.reduce(
      (sum, { record: { member } }) => sum + ((isSet ? member.spent : member.unattended)[tally] ?? 0),
      0,
    );
    return { most: isSet ? Math.min(...set) : DEFAULT_FAMILY_LIMITS[tally], used, isSet };
  }

  /** `amounts` has what is about to be added to each tally, and the present figure for each other limit. */
  private excess(agent: Supervisor, hasDefaults: boolean, amounts: Partial<Record<Limit, number>>): Excess | undefined {
    const { limits, spent, unattended } = agent.record.member;
    const members = this.teams.families.membersOf(agent);
    for (const [limit, amount] of Object.entries(amounts) as [Limit, number][]) {
      const set = limits[limit];
      const most = set ?? DEFAULT_LIMITS[limit];
      const before = isTally(limit) ? ((set === undefined ? unattended : spent)[limit] ?? 0) : 0;
      if ((set !== undefined || hasDefaults) && before + amount > most) return { limit, most };
      const family = isTally(limit) && this.familyUse(members, limit);
      if (family && (family.isSet || hasDefaults) && family.used + amount > family.most)
        return { limit, most: family.most, isFamily: true };
    }
    return undefined;
  }

  private trip(agent: Supervisor, { limit, most, isFamily }: Excess): string {
    const { asks, pauses, families } = this.teams;
    const { name } = agent.record;
    const message = `${isFamily ? `The family of ${name}` : name} has reached its limit of ${LIMIT_LABELS[limit]} (${most.toLocaleString('en')}).`;
    const detail = 'Allow lets the work go on for as much again. Deny ends it.';
    this.teams.store.db.transaction(() => {
      const { request } = asks.add(
        agent,
        { kind: 'approval', title: 'Was paused by a guard', summary: message, detail },
        { type: 'guard', limit },
      );
      for (const held of isFamily ? families.membersOf(agent) : [agent]) {
        pauses.hold(held, request.id);
        if (held === agent || held.record.state.turn)
          held.ledger.apply({ type: 'guard', failure: { kind: 'guard', message } });
      }
      agent.ledger.note(message);
    });
    return message;
  }
}
