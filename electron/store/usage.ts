import type { Grouping } from '../../shared/contract/accounts/constants';
import type { UsageGroup } from '../../shared/contract/accounts/schemas';
import type { TurnFacts } from '../../shared/contract/agents/transcript';
import type { Database } from './database';

const GROUPS: Record<Grouping, string> = {
  agent: 'agent',
  workspace: 'workspace',
  model: 'model',
  day: "date(at / 1000, 'unixepoch', 'localtime')",
};

interface Spender {
  agent: string;
  workspaceId: string;
  model: string;
}

/** What each turn took. It has no text, and outlasts its agent. */
export class Usage {
  private readonly db: Database;

  constructor(db: Database) {
    this.db = db;
  }

  add({ agent, workspaceId, model }: Spender, { tokens, costUsd }: TurnFacts, at: number): void {
    const sql = 'INSERT INTO usage SELECT ?, ?, path, ?, ?, ?, ? FROM workspaces WHERE id = ?';
    const counts = [tokens?.input, tokens?.output].map((count) =>
      Math.min(Math.round(count ?? 0), Number.MAX_SAFE_INTEGER),
    );
    this.db.run(sql, Math.round(at), agent, model, ...counts, costUsd ?? null, workspaceId);
  }

  /** Days are in order, and anything else has the largest first. */
  report(by: Grouping, since: number): UsageGroup[] {
    const sql = `SELECT ${GROUPS[by]} AS name, count(*) AS turns, total(input) AS inputTokens, total(output) AS outputTokens,
                 sum(cost) AS costUsd, count(*) - count(cost) AS unknownCostTurns
                 FROM usage WHERE at >= ? GROUP BY 1 ORDER BY ${by === 'day' ? '1' : 'inputTokens + outputTokens DESC'}`;
    return this.db.all<UsageGroup>(sql, since).map((group) => ({ ...group }));
  }
}
