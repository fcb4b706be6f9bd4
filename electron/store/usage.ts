import type { Grouping } from '../../shared/contract/accounts/constants';
import type { UsageGroup } from '../../shared/contract/accounts/schemas';
import type { Spent } from '../../shared/contract/agents/transcript';
import { type Charge, type ChargeCost, chargeSchema } from './charges';
import type { Database } from './database';
import type { Records } from './records';

const GROUPS: Record<Grouping, string> = {
  agent: 'agent',
  workspace: 'workspace',
  model: 'model',
  day: "date(at / 1000, 'unixepoch', 'localtime')",
};

const TOTALS = `count(DISTINCT turn) AS turns, total(input) AS inputTokens, total(output) AS outputTokens,
  sum(cost) AS costUsd, max(is_estimated) AS isCostEstimated,
  count(DISTINCT turn) FILTER (WHERE is_unknown) AS unknownCostTurns`;

type Totals = Omit<UsageGroup, 'isCostEstimated'> & { isCostEstimated: number };

interface Spender {
  id: string;
  name: string;
  workspaceId: string;
}

export interface StoredTurn {
  /** Its number among all turns. */
  turn: number;
  at: number;
  /** The key of the row that ends it. */
  rowKey: string;
}

/** What each turn took, with a row for each model that it used. It has no text, and outlasts its agent. */
export class Usage {
  private readonly db: Database;
  private readonly records: Records;

  constructor(db: Database, records: Records) {
    this.db = db;
    this.records = records;
  }

  nextTurn(): number {
    return (this.db.get<{ last: number | null }>('SELECT max(turn) AS last FROM usage')?.last ?? 0) + 1;
  }

  lastTurnOf(agentId: string): StoredTurn | undefined {
    const sql = 'SELECT turn, at, row_key AS rowKey FROM usage WHERE agent_id = ? ORDER BY turn DESC LIMIT 1';
    return this.db.get<StoredTurn>(sql, agentId);
  }

  /** The agent's turns that have tokens with no reported cost, of one model or of any. */
  unreportedTurnsOf(agentId: string, model?: string): StoredTurn[] {
    const sql = `SELECT DISTINCT turn, at, row_key AS rowKey FROM usage
                 WHERE agent_id = ?1 AND model = coalesce(?2, model) AND charge -> 'unreported' IS NOT NULL`;
    return this.db.all<StoredTurn>(sql, agentId, model ?? null);
  }

  chargesOf(turn: number): Charge[] {
    const rows = this.db.all<{ charge: string }>('SELECT charge FROM usage WHERE turn = ?', turn);
    return rows.flatMap(({ charge }) => this.parse(charge) ?? []);
  }

  /** Replaces what the turn has. */
  save({ id, name, workspaceId }: Spender, { turn, at, rowKey }: StoredTurn, charges: [Charge, ChargeCost][]): void {
    const sql = `INSERT INTO usage (turn, at, row_key, agent_id, agent, workspace, model, input, output, charge,
                   cost, is_estimated, is_unknown)
                 SELECT ?, ?, ?, ?, ?, path, ?, ?, ?, ?, ?, ?, ? FROM workspaces WHERE id = ?`;
    this.db.run('DELETE FROM usage WHERE turn = ?', turn);
    for (const [charge, cost] of charges) {
      const { model, tokens } = charge;
      const used = [model, Math.round(tokens.input), Math.round(tokens.output), JSON.stringify(charge)];
      this.db.run(sql, turn, Math.round(at), rowKey, id, name, ...used, ...columnsOf(cost), workspaceId);
    }
  }

  /** Works out again the cost of every charge of a model that has tokens with no reported cost. */
  reprice(model: string, costOf: (charge: Charge) => ChargeCost): void {
    const sql = "SELECT rowid AS id, charge FROM usage WHERE model = ? AND charge -> 'unreported' IS NOT NULL";
    const update = 'UPDATE usage SET cost = ?, is_estimated = ?, is_unknown = ? WHERE rowid = ?';
    for (const row of this.db.all<{ id: number; charge: string }>(sql, model)) {
      const charge = this.parse(row.charge);
      if (charge) this.db.run(update, ...columnsOf(costOf(charge)), row.id);
    }
  }

  /** The models whose tokens only lack a price. */
  unpricedModels(): string[] {
    const sql = "SELECT DISTINCT model FROM usage WHERE is_unknown AND charge -> 'unreported' IS NOT NULL ORDER BY 1";
    return this.db.all<{ model: string }>(sql).map(({ model }) => model);
  }

  totalOf(agentId: string): Spent | undefined {
    const totals = this.db.get<Totals>(`SELECT ${TOTALS} FROM usage WHERE agent_id = ?`, agentId);
    if (!totals?.turns) return undefined;
    return {
      tokens: totals.inputTokens + totals.outputTokens,
      costUsd: totals.costUsd ?? undefined,
      isCostEstimated: totals.isCostEstimated === 1,
      unknownCostTurns: totals.unknownCostTurns,
    };
  }

  /** Days are in order, and anything else has the largest first. */
  report(by: Grouping, since: number): UsageGroup[] {
    const sql = `SELECT ${GROUPS[by]} AS name, ${TOTALS}
                 FROM usage WHERE at >= ? GROUP BY 1 ORDER BY ${by === 'day' ? '1' : 'inputTokens + outputTokens DESC'}`;
    return this.db.all<Totals>(sql, since).map((group) => ({ ...group, isCostEstimated: group.isCostEstimated === 1 }));
  }

  private parse(json: string): Charge | undefined {
    return this.records.parse({ subject: 'the usage of a turn' }, chargeSchema, json);
  }
}

function columnsOf({ usd, isEstimated, isUnknown }: ChargeCost): (number | null)[] {
  return [usd ?? null, Number(isEstimated), Number(isUnknown)];
}
