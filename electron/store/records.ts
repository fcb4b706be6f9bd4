import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import type { Database } from './database';

/** Names a stored record for the user. */
export interface RecordName {
  /** As in "the schedule nightly". */
  subject: string;
  /** The agent that it belongs to, with which the copy of a bad record is erased. */
  agentId?: string;
}

function describeCause(error: unknown): string {
  const [issue] = (error as Partial<z.ZodError>).issues ?? [];
  if (!issue) return error instanceof SyntaxError ? 'it is not JSON' : (error as Error).message;
  return issue.path.length > 0 ? `its field ${issue.path.join('.')} is not valid` : 'it has the wrong shape';
}

/** Parses stored JSON. A record that cannot be read is set aside and named, so that the rest still opens. */
export class Records {
  /** Called when a record is set aside. */
  onSetAside: (() => void) | undefined;
  private readonly checksWrites = process.env.MUSTER_CHECK_OUTPUTS === '1';
  private readonly db: Database;
  private readonly problemsBySubject = new Map<string, string>();

  constructor(db: Database) {
    this.db = db;
  }

  /** One sentence for each record that this host has found unreadable. */
  get problems(): string[] {
    return [...this.problemsBySubject.values()];
  }

  /** Returns nothing for a bad record. `upgrade` brings an older version up to date first. */
  parse<Value>(
    name: RecordName,
    schema: z.ZodType<Value>,
    json: string,
    upgrade: (stored: unknown) => unknown = (stored) => stored,
  ): Value | undefined {
    try {
      // Compiling a schema takes longer than a host spends on parsing with it.
      return schema.parse(upgrade(JSON.parse(json)), { jitless: true });
    } catch (error) {
      this.setAside(name, json, describeCause(error));
      return undefined;
    }
  }

  /** Whether the table `set_aside` has a copy of one of the agent's records, by the start of its subject. */
  hasCopy(agentId: string, subjectPrefix: string): boolean {
    const sql = 'SELECT 1 FROM set_aside WHERE agent_id = ? AND instr(subject, ?) = 1';
    return this.db.get(sql, agentId, subjectPrefix) !== undefined;
  }

  /** Under test, throws for a value that `parse` would refuse or change, so that no test needs a restart to find it. */
  stringify(schema: z.ZodType, value: unknown): string {
    const json = JSON.stringify(value);
    if (!this.checksWrites) return json;
    const [written, readBack] = [JSON.parse(json), JSON.stringify(schema.parse(JSON.parse(json)))];
    if (!isDeepStrictEqual(written, JSON.parse(readBack)))
      throw new Error(`${json} would be read back as ${readBack}.`);
    return json;
  }

  /** The row stays where it is, and the copy outlasts a later write to it. */
  private setAside({ subject, agentId }: RecordName, json: string, cause: string): void {
    if (this.problemsBySubject.has(subject)) return;
    const sql = 'INSERT OR IGNORE INTO set_aside VALUES (?, ?, (SELECT id FROM agents WHERE id = ?))';
    this.db.run(sql, subject, json, agentId ?? null);
    this.db.onRollback(() => this.problemsBySubject.delete(subject));
    this.problemsBySubject.set(
      subject,
      `Muster cannot read ${subject}: ${cause}. It is left out, and kept in the table set_aside of ${this.db.path}.`,
    );
    this.db.afterCommit(() => this.onSetAside?.());
  }
}
