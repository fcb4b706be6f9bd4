import { z } from 'zod';
import { errorDataSchema } from '../../shared/contract/error-data';
import { MusterError } from '../../shared/contract/errors';
import { jobSchema, type OperationKind, operationKindSchema } from '../../shared/contract/jobs/schemas';
import type { Store } from '../store/store';

/** A repeated id is recognised for as long as its operation is among the agent's last 50. */
const KEPT_PER_AGENT = 50;

/** The parts of a stored operation that depend on its kind. */
export interface OperationSchemas<Params = unknown, Plan = unknown, Result = unknown> {
  params: z.ZodType<Params>;
  plan: z.ZodType<Plan>;
  result: z.ZodType<Result>;
}

const commonSchema = z.object({
  id: z.string(),
  kind: operationKindSchema,
  agentId: z.string(),
  /** The agent as the caller named it. */
  target: z.string(),
  /** The keys of its lease. */
  keys: z.array(z.string()),
  /** What it is. The user reads it after "Waiting for". */
  purpose: z.string(),
  /** The user still sees its outcome. */
  isShown: z.boolean().optional(),
});

const failureSchema = z.object({ error: errorDataSchema, job: jobSchema.optional() });

/** This is a stored format: add to it, or migrate. */
export interface OperationRecord extends z.infer<typeof commonSchema> {
  params: unknown;
  /** Stored just before the first write. An operation with a plan cannot be cancelled, and is always finished. */
  plan?: unknown;
  outcome?: { result: unknown; text?: string } | z.infer<typeof failureSchema>;
}

interface Row {
  id: string;
  agent_id: string;
  record: string;
}

/** The stored operations. Each is parsed with the schemas of its kind. */
export class OperationTable {
  private readonly store: Store;
  private readonly schemas = new Map<OperationKind, z.ZodType<OperationRecord>>();

  constructor(store: Store) {
    this.store = store;
  }

  defineKind(kind: OperationKind, { params, plan, result }: OperationSchemas): void {
    const outcome = z.union([failureSchema, z.object({ result, text: z.string().optional() })]);
    this.schemas.set(kind, commonSchema.extend({ params, plan: plan.optional(), outcome: outcome.optional() }));
  }

  /** Throws for one that was set aside, because repeating it could do its work twice. */
  get(id: string): OperationRecord | undefined {
    const row = this.store.db.get<Row>('SELECT * FROM operations WHERE id = ?', id);
    const record = row && this.parse(row);
    if (row && !record)
      throw new MusterError('unreadable', `The operation ${id} cannot be read; \`muster doctor\` says why.`);
    return record;
  }

  /** Those that are unfinished, or whose outcome the user still sees. Oldest first. */
  unfinishedOrShown(): OperationRecord[] {
    const sql = `SELECT * FROM operations
                 WHERE iif(json_valid(record), record -> 'outcome' IS NULL OR record ->> 'isShown', true) ORDER BY rowid`;
    return this.store.db.all<Row>(sql).flatMap((row) => this.parse(row) ?? []);
  }

  add(record: OperationRecord): void {
    const { db } = this.store;
    const { id, agentId } = record;
    const deleteOld = `DELETE FROM operations WHERE agent_id = ?1 AND iif(json_valid(record), record -> 'outcome', NULL) IS NOT NULL
                       AND id NOT IN (SELECT id FROM operations WHERE agent_id = ?1 ORDER BY rowid DESC LIMIT ${KEPT_PER_AGENT})`;
    db.transaction(() => {
      db.run('INSERT INTO operations VALUES (?, ?, ?)', id, agentId, JSON.stringify(record));
      db.run(deleteOld, agentId);
    });
  }

  /** Does nothing if the operation was erased with its agent. */
  update(record: OperationRecord): void {
    this.store.db.run('UPDATE operations SET record = ? WHERE id = ?', JSON.stringify(record), record.id);
  }

  private parse({ id, agent_id: agentId, record: json }: Row): OperationRecord | undefined {
    const { records } = this.store;
    const name = { subject: `the operation ${id}`, agentId };
    const common = records.parse(name, commonSchema, json);
    const schema = common && this.schemas.get(common.kind);
    return schema && records.parse(name, schema, json);
  }
}
