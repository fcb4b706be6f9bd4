import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isUser } from '../../../shared/contract/address';
import type { Receipt } from '../../../shared/contract/agents/turns';
import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';
import type { Task } from '../../../shared/contract/teams/schemas';
import { clipped } from '../../../shared/util/text';
import type { Address, Origin, RemoteSender } from '../../agents/member';
import type { OutboxEntry } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import type { AgentChange } from '../../agents/teamwork';
import { TOOL_SERVER } from '../../providers/provider';
import type { AgentActor } from './actor';
import type { Teams } from './teams';

/** A chain of questions that is longer than this forgets where it began. */
const MAX_CHAIN = 8;
const MAX_OWED = 16;

const OWN_TOOL = new RegExp(`^${TOOL_SERVER}[:_]`);
export const isOwnTool = ({ tool, title }: { tool: string; title: string }): boolean =>
  tool === 'other' && OWN_TOOL.test(title);

/** The hops of a message that the agent sends now. */
export const hopsFrom = ({ record }: Supervisor): number =>
  record.member.turn.hasWorked ? 1 : record.member.turn.hops + 1;

const shortened = (origins: Origin[], depth: number): Origin[] =>
  depth === 0 ? [] : origins.map(({ to, next }) => ({ to, next: shortened(next, depth - 1) }));

/** For a question that the agent asks now. */
export const originOf = ({ self, approval }: AgentActor, to: Address): Origin => ({
  to,
  next: shortened(approval?.origins ?? self.record.member.turn.owed, MAX_CHAIN),
});

/** To the task's present attempt. */
export const leadsTo = (origins: Origin[], task: Task): boolean =>
  origins.some(
    ({ to, next }) => ('task' in to && to.task === task.id && to.attempt === task.attempts) || leadsTo(next, task),
  );

export const askerIn = ({ to }: Origin): string | undefined =>
  'agent' in to ? to.agent : 'channel' in to ? to.asker : undefined;

export const farOf = ({ to }: Origin): RemoteSender | undefined => ('far' in to ? to.far : undefined);

export const leadsToTask = (origins: Origin[]): boolean =>
  origins.some((origin) => 'task' in origin.to || farOf(origin)?.isAwaited || leadsToTask(origin.next));

/** Sends the last words of a turn to where its question came from, and nowhere else. */
export class Replies {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  owe({ record: { member } }: Supervisor, origins: Origin[], hops: number): void {
    const { turn } = member;
    const more = origins.filter((origin) => !turn.owed.some((known) => isDeepStrictEqual(known, origin)));
    member.turn = { ...turn, owed: [...turn.owed, ...more].slice(0, MAX_OWED), hops: Math.max(turn.hops, hops) };
    if (origins.some((origin) => this.isUsers(origin))) member.turn.isForUser = true;
  }

  /** The agent has said this to an agent or a channel by itself. */
  sent({ record }: Supervisor, to: string, text: string): void {
    record.member.turn.lastSent = { to, digest: hash('sha256', text.trim()) };
  }

  keepSilent(agent: Supervisor): void {
    agent.ledger.commit(({ member }) => {
      member.turn.isSilent = true;
    });
  }

  observe(agent: Supervisor, happening: AgentChange): void {
    const { member, launch, problem } = agent.record;
    switch (happening.type) {
      case 'receipt':
        return this.followReceipt(agent, happening.entry, happening.receipt);
      case 'row':
        if (happening.body.kind === 'tool' && !isOwnTool(happening.body)) member.turn.hasWorked = true;
        return;
      case 'launching':
        if (launch?.ending?.kind !== 'relaunch') member.isSidelined = undefined;
        return;
      case 'turn-started':
        if (!launch?.ending) member.isSidelined = undefined;
        member.activity = undefined;
        return this.teams.unfinished.takeUp(agent);
      case 'turn-ended':
        return this.answer(agent);
      case 'stopped': {
        const kind = launch?.ending?.kind;
        const isOver = kind && kind !== 'rested' && kind !== 'relaunch' && !member.unfinished;
        if (problem || isOver) this.sideline(agent, []);
        Object.assign(member, { allowed: [], activity: undefined });
      }
    }
  }

  /** The agent is stopping. Those who wait for it are told, unless their ids are among the `knowing`. */
  sideline(agent: Supervisor, knowing: (string | undefined)[]): void {
    const { member, outbox, name, problem } = agent.record;
    const unaware = (origins: Origin[]): Origin[] =>
      origins.filter((origin) => !knowing.includes(askerIn(origin) ?? ''));
    const queued = outbox.flatMap(({ exchange, isSent }) =>
      isSent || exchange?.answerOf ? [] : (exchange?.origins ?? []),
    );
    const wasSidelined = member.isSidelined;
    member.isSidelined = true;
    member.turn.owed = unaware(member.turn.owed);
    if (member.cut?.origins) member.cut.origins = unaware(member.cut.origins);
    member.unfinished &&= unaware(member.unfinished);
    this.abandon(agent, 'has stopped');
    // A process that is at work on its task keeps that until it has gone.
    if (!agent.record.state.turn && !agent.outbox.sent) this.teams.board.release(agent);
    if (!wasSidelined)
      this.excuse(
        agent,
        unaware(queued),
        `${name} has stopped with your message queued. ${problem?.message ?? ''}`.trim(),
      );
  }

  /** Tells those who wait for the agent's cut or unfinished turn that no answer will come. */
  abandon(agent: Supervisor, why: string): void {
    const { member, name } = agent.record;
    const origins = [...(member.cut?.origins ?? []), ...(member.unfinished ?? [])];
    member.cut = undefined;
    member.unfinished = undefined;
    this.excuse(agent, origins, `${name} ${why}, and gives no answer.`);
  }

  private isUsers({ to }: Origin): boolean {
    if ('task' in to) return isUser(this.teams.board.live.get(to.task)?.from ?? '');
    return 'channel' in to && (to.far ? isUser(to.far.asker) : !to.asker);
  }

  private followReceipt(agent: Supervisor, { exchange, isSent }: OutboxEntry, { state, reason }: Receipt): void {
    const { member, name } = agent.record;
    if (!exchange) {
      if (state !== 'delivered') member.turn.isForUser = state === 'sent';
      return;
    }
    const { origins, hops, answerOf } = exchange;
    if (state === 'sent' || state === 'delivered') {
      if (!isSent) this.owe(agent, origins, hops);
      return;
    }
    member.turn.owed = member.turn.owed.filter((owed) => !origins.some((origin) => isDeepStrictEqual(origin, owed)));
    if (!answerOf && state !== 'queued')
      this.excuse(agent, origins, `Your message to ${name} is ${state}. ${reason ?? ''}`.trim());
  }

  private answer(agent: Supervisor): void {
    const { member, state, id, name } = agent.record;
    const { owed, isSilent, lastSent } = member.turn;
    const { outcome, summary } = state.lastTurn ?? {};
    const hops = hopsFrom(agent);
    member.turn = { owed: [], hops: 0 };
    if (member.cut && outcome !== 'completed') {
      member.cut = { origins: [...(member.cut.origins ?? []), ...owed] };
      return;
    }
    if (!member.cut?.origins) member.cut = undefined;
    if (outcome !== 'completed') return this.breakOff(agent, owed, hops);
    this.teams.unfinished.remind(agent);
    if (owed.length === 0) return;

    const words = this.teams.store.transcripts.lastWords(id) ?? summary;
    const text = clipped(words ?? '(It ended its turn without a word.)', MAX_TEAM_TEXT_CHARS);
    const hasHeard = (to: string): boolean => lastSent?.to === to && lastSent.digest === hash('sha256', text.trim());
    for (const origin of owed) {
      const { to, next } = origin;
      if ('task' in to) this.teams.board.conclude(agent, to.task, text, hops);
      else if (isSilent) {
        // An asker that holds a task would otherwise hold it for ever.
        if (leadsToTask([origin])) this.excuse(agent, [origin], `${name} has nothing to answer.`, hops);
      } else if ('channel' in to) {
        if (!hasHeard(`#${to.channel}`)) this.teams.channels.answer(agent, to, text, { origins: next, hops });
      } else if ('far' in to) {
        const isHeld = this.teams.policies.isClosed(agent);
        if (isHeld) this.excuse(agent, [origin], `The answer of ${name} is held back by a closed policy.`, hops);
        else if (!hasHeard(to.far.asker)) this.teams.afar?.letters.reply(agent, to.far, text, hops, false);
      } else if (!hasHeard(to.agent)) {
        const asker = this.teams.roster.get(to.agent);
        if (asker)
          this.teams.mail.answer(agent, asker, {
            text,
            via: { kind: 'answer' },
            exchange: { origins: next, hops, answerOf: id },
          });
      }
    }
  }

  /** For a turn that did not complete. */
  private breakOff(agent: Supervisor, owed: Origin[], hops: number): void {
    const { member, state, outbox, launch, pending, name } = agent.record;
    const { outcome, failure } = state.lastTurn ?? {};
    const { unfinished } = this.teams;
    const isLimit = failure?.kind === 'quota' || failure?.retryAt !== undefined;
    const isReturned = outbox.some(({ returnedAs }) => returnedAs === 'prompt');
    const isHandOver = member.unfinished !== undefined && launch?.ending !== undefined;
    if (isHandOver || (isReturned && !failure)) {
      if (owed.length > 0) unfinished.add(agent, owed);
      return;
    }
    member.isSidelined = true;
    if (isLimit || (outcome === 'interrupted' && pending?.view)) {
      unfinished.add(agent, owed);
      const cause = failure ? `has reached a limit (${failure.message})` : 'was interrupted';
      return this.excuse(agent, owed, `${name} ${cause}, and answers if it goes on.`, hops);
    }
    const origins = [...owed, ...(member.unfinished ?? [])];
    member.unfinished = undefined;
    const cause = failure
      ? `The turn of ${name} failed: ${failure.message}`
      : outcome === 'unknown'
        ? `The turn of ${name} is over, but Muster could not read how it ended.`
        : `${name} was interrupted before it answered.`;
    this.excuse(agent, origins, cause, hops);
  }

  private excuse(agent: Supervisor, origins: Origin[], text: string, hops = 1): void {
    for (const origin of origins) {
      const { next } = origin;
      const asker = this.teams.roster.get(askerIn(origin));
      if (asker) this.teams.mail.note(asker, text, { origins: next, hops, answerOf: agent.record.id });
      const far = farOf(origin);
      if (far) this.teams.afar?.letters.reply(agent, far, text, hops, true);
    }
  }
}
