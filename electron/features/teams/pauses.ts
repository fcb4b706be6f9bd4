import type { OutboxEntry } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import type { Teams } from './teams';

/** A turn that outlasts this many interruptions ends with its processes. */
const MAX_INTERRUPTS = 3;
const GO_ON = 'Your work was paused, and the user has let it go on. Carry on where you were.';

/** Holds agents still, for the user or for a guard, and lets them carry on where they were. */
export class Pauses {
  isPaused: boolean;
  private readonly teams: Teams;
  private readonly cutting = new WeakSet<Supervisor>();

  constructor(teams: Teams) {
    this.teams = teams;
    this.isPaused = teams.store.values('team_state').isPaused === true;
  }

  holds({ record }: Supervisor): boolean {
    return this.isPaused || record.member.heldBy !== undefined;
  }

  /** While everything is paused, the user can still speak to an agent. */
  holdUp({ record }: Supervisor, { exchange, isPaused, returnedAs }: OutboxEntry): string | undefined {
    if (record.member.heldBy) return 'Paused by a guard, which asks you in the inbox';
    return this.isPaused && (exchange || isPaused || returnedAs) ? 'Everything is paused' : undefined;
  }

  async setPaused(isPaused: boolean): Promise<void> {
    const { store, around } = this.teams;
    const agents = this.teams.all();
    if (isPaused === this.isPaused) return;
    this.isPaused = isPaused;
    store.db.transaction(() => {
      store.saveValue('team_state', 'isPaused', isPaused);
      for (const agent of agents)
        agent.ledger.commit(({ outbox, member }) => {
          if (isPaused) this.cut(agent);
          // What the user had queued waits too.
          for (const entry of isPaused ? outbox : []) entry.isPaused = true;
          if (!isPaused && member.cut && !member.cut.origins && !agent.isBusy) member.cut = undefined;
        });
    });
    around.publish({ type: 'paused', isPaused });
    this.teams.board.away.offerOpen();
    if (isPaused) await Promise.all(agents.map((agent) => agent.briefly(() => !agent.isBusy)));
  }

  /** Until the user has answered this request. */
  hold(agent: Supervisor, requestId: string): void {
    agent.ledger.commit(({ member }) => {
      member.heldBy ??= requestId;
      this.cut(agent);
    });
  }

  heldBy(requestId: string): Supervisor[] {
    return this.teams.all().filter(({ record }) => record.member.heldBy === requestId);
  }

  release(agent: Supervisor): void {
    agent.ledger.commit(({ member }) => {
      member.heldBy = undefined;
      agent.ledger.apply({ type: 'guard' });
    });
  }

  /** Ends the work that a guard holds. Those that are held with it are not told, or they would start again. */
  giveUp(requestId: string): void {
    const held = this.heldBy(requestId);
    for (const agent of held)
      agent.ledger.commit(({ member, outbox }) => {
        member.isSidelined = true;
        this.teams.board.fail(agent, 'A guard stopped it.');
        this.teams.replies.abandon(agent, 'was stopped by a guard');
        for (const { exchange } of outbox) if (exchange) exchange.origins = [];
      });
    for (const agent of held)
      agent.ledger.commit(({ outbox }) => {
        for (const { id, exchange, isSent } of outbox) if (exchange?.hops && !isSent) agent.outbox.drop(id);
        agent.outbox.setPaused(true);
        this.release(agent);
      });
  }

  pump(agent: Supervisor): void {
    const { member, state, outbox } = agent.record;
    const { cut } = member;
    if (!cut) return;
    if (!cut.origins && state.turn && this.holds(agent)) this.teams.inBackground(this.endTurn(agent));
    if (!cut.origins || this.holds(agent)) return;
    const { origins } = cut;
    // A session that never got its prompt has nothing to carry on with. The prompt goes again instead.
    const isPromptBack = outbox.some(({ returnedAs }) => returnedAs === 'prompt');
    agent.ledger.commit(() => {
      member.cut = undefined;
      if (!isPromptBack || origins.length > 0) this.teams.mail.note(agent, GO_ON, { origins, hops: 0 }, 'first');
    });
  }

  private cut(agent: Supervisor): void {
    const { member, state } = agent.record;
    if (state.turn || agent.outbox.sent) member.cut ??= {};
  }

  private async endTurn(agent: Supervisor): Promise<void> {
    if (this.cutting.has(agent) || !agent.lifecycle.driver) return;
    const { startedAt } = agent.record.state.turn ?? {};
    const isDue = (): boolean =>
      agent.record.state.turn?.startedAt === startedAt && this.holds(agent) && !agent.isDisposed;
    this.cutting.add(agent);
    try {
      for (let tries = 0; tries < MAX_INTERRUPTS && isDue(); tries++) {
        await agent.lifecycle.driver?.interrupt().catch(() => {});
        await agent.briefly(() => !isDue());
      }
      if (isDue()) await agent.composer.carryFromTerminal({ mayDiscard: true });
      if (isDue()) await agent.lifecycle.end({ kind: 'rested' });
    } finally {
      this.cutting.delete(agent);
    }
  }
}
