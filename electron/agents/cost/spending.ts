import type { TurnCost } from '../../../shared/contract/agents/transcript';
import type { UsageReport } from '../../providers/provider';
import { type Charge, type ChargeCost, hasTokens, NO_TOKENS } from '../../store/charges';
import type { Store } from '../../store/store';
import type { StoredTurn } from '../../store/usage';
import type { AgentStore } from '../agent-store';
import type { AgentState } from '../status';
import type { AgentTranscript } from '../transcript';
import { costOf, emptyCharge, knownSum, turnCostOf, withReport } from './charges';

type OpenTurn = NonNullable<AgentState['turn']>;

interface SpendingDeps {
  store: AgentStore;
  transcript: AgentTranscript;
  tables: Pick<Store, 'usage' | 'prices'>;
}

/** Keeps the cost of one agent's turns the same in its transcript, its total and the usage table. Call it in a commit. */
export class Spending {
  private readonly deps: SpendingDeps;

  constructor(deps: SpendingDeps) {
    this.deps = deps;
  }

  /** Adds to the open turn. What comes between turns, such as a subagent's last request, belongs to the last one. */
  add(report: UsageReport, at: number): void {
    const { store, tables } = this.deps;
    const { model = this.model, tokens = NO_TOKENS, costUsd, isCostPending } = report;
    if (!hasTokens(tokens) && costUsd === undefined) return;
    const { id, state } = store.record;
    const ended = state.turn ? undefined : tables.usage.lastTurnOf(id);
    const earlier = ended ? tables.usage.chargesOf(ended.turn) : state.turn && this.chargesOf(state.turn);
    if (!earlier) return;

    const before = earlier.find((charge) => charge.model === model) ?? emptyCharge(model);
    const after = withReport(before, report, at);
    const charges = [...earlier.filter((charge) => charge !== before), after];
    if (state.turn) store.set({ state: { ...state, turn: { ...state.turn, charges } } });
    if (ended) this.rewriteRow(ended, this.save(ended, charges));

    const { usd = 0, isUnknown } = this.costOf(after);
    store.emit({ type: 'spent', tokens: tokens.input + tokens.output, costUsd: usd - (this.costOf(before).usd ?? 0) });
    if (isUnknown && !isCostPending) store.emit({ type: 'cost-unknown', model, hasTokens: true });
  }

  /** Stores a turn that has just ended, and returns what its row should say. */
  closeTurn(turn: OpenTurn, rowKey: string, at: number): TurnCost {
    const { store, tables } = this.deps;
    const { sessions, kind, state } = store.record;
    const reported = this.chargesOf(turn);
    if (reported.length === 0 && (sessions.length === 0 || kind === 'mirror')) return {};
    // A turn that was cut short may have reported nothing. Its cost is then unknown.
    const charges = reported.length > 0 ? reported : [emptyCharge(this.model)];
    for (const charge of charges) {
      const isCounted = hasTokens(charge.tokens);
      if (this.costOf(charge).isUnknown && (isCounted || state.lastTurn?.outcome === 'completed'))
        store.emit({ type: 'cost-unknown', model: charge.model, hasTokens: isCounted });
    }
    return this.save({ turn: tables.usage.nextTurn(), at, rowKey }, charges);
  }

  /** Follows the usage table, once the price of one model, or of any, has changed there. */
  reprice(model?: string): void {
    const { store, tables } = this.deps;
    const turns = tables.usage.unreportedTurnsOf(store.record.id, model);
    for (const turn of turns) this.rewriteRow(turn, turnCostOf(this.priced(tables.usage.chargesOf(turn.turn))));
    if (turns.length > 0) this.updateTotal();
    if (model !== undefined) store.emit({ type: 'price-changed', model });
  }

  private get model(): string {
    const { applied, settings, provider } = this.deps.store.record;
    return applied.model ?? settings.model ?? provider;
  }

  /** A turn that an earlier release opened has its figures among its facts. */
  private chargesOf({ charges, facts: { tokens, costUsd } = {} }: OpenTurn): Charge[] {
    return (
      charges ?? (tokens || costUsd ? [{ model: this.model, tokens: tokens ?? NO_TOKENS, reportedUsd: costUsd }] : [])
    );
  }

  private costOf(charge: Charge): ChargeCost {
    return costOf(charge, charge.unreported && this.deps.tables.prices.get(charge.model));
  }

  private priced(charges: Charge[]): [Charge, ChargeCost][] {
    return charges.map((charge) => [charge, this.costOf(charge)]);
  }

  private save(turn: StoredTurn, charges: Charge[]): TurnCost {
    const priced = this.priced(charges);
    this.deps.tables.usage.save(this.deps.store.record, turn, priced);
    this.updateTotal();
    return turnCostOf(priced);
  }

  private rewriteRow({ rowKey, at }: StoredTurn, cost: TurnCost): void {
    const { transcript } = this.deps;
    const row = transcript.findRow(rowKey);
    if (row?.kind === 'turn') transcript.writeRow(rowKey, { ...row, ...cost }, at);
  }

  private updateTotal(): void {
    const { store, tables } = this.deps;
    const { id, earlierSpent: earlier } = store.record;
    const total = tables.usage.totalOf(id);
    if (!total) return;
    store.set({
      spent: {
        tokens: total.tokens + (earlier?.tokens ?? 0),
        costUsd: knownSum([total.costUsd, earlier?.costUsd]),
        isCostEstimated: total.isCostEstimated || undefined,
        unknownCostTurns: knownSum([total.unknownCostTurns, earlier?.unknownCostTurns]) || undefined,
      },
    });
  }
}
