import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { needsLaunch } from '../../../shared/contract/sandbox/constants';
import {
  type Allowance,
  allowanceSchema,
  type ShownRefusal,
  shownRefusalSchema,
} from '../../../shared/contract/sandbox/schemas';
import { accessText, refusalText } from '../../../shared/format/sandbox-wording';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import { type AllowanceStore, covers, isSame } from './allowance-store';

const MAX_KEPT = 200;
const MAX_ROWS_IN_TURN = 10;
const TOO_MANY = 'The sandbox refused more in this turn. Choose "Show what the sandbox refused" to see it all.';

const logSchema = z.object({
  /** Oldest first. One that `isOld` is from an earlier launch, so the same refusal gets a row again. */
  entries: z.array(z.object({ key: z.string(), refusal: shownRefusalSchema, isOld: z.boolean().optional() })),
  rowsInTurn: z.number(),
  /** What its last launch got of the allowances that only a launch can give. */
  launchedWith: z.array(allowanceSchema),
});
type Log = z.infer<typeof logSchema>;

const EMPTY: Log = { entries: [], rowsInTurn: 0, launchedWith: [] };

export const isSandboxed = ({ record }: AgentHandle): boolean => !!record.launch && record.settings.mode === 'sandbox';

/** What each agent's sandbox has refused. It keeps their rows in step with what the user allows. */
export class RefusalLog {
  private readonly slice: Slice<Log, Log>;
  private readonly allowances: AllowanceStore;

  constructor(agents: Agents, allowances: AllowanceStore) {
    this.slice = agents.slice('refusals', logSchema, { empty: EMPTY, onFork: 'keep' });
    this.allowances = allowances;
  }

  /** Each once, newest first. */
  of(agent: AgentHandle): ShownRefusal[] {
    const all = this.slice.get(agent).entries.map(({ refusal }) => refusal);
    return [...new Map(all.toReversed().map((each) => [accessText(each), each])).values()];
  }

  ofThisLaunch(agent: AgentHandle): ShownRefusal[] {
    return this.slice.get(agent).entries.flatMap(({ refusal, isOld }) => (isOld ? [] : refusal));
  }

  launchedWith(agent: AgentHandle): Allowance[] {
    return this.slice.get(agent).launchedWith;
  }

  onLaunch(agent: AgentHandle, allowed: Allowance[]): void {
    const entries = this.slice.get(agent).entries.map((entry) => ({ ...entry, isOld: true }));
    this.slice.set(agent, { entries, rowsInTurn: 0, launchedWith: allowed.filter(({ kind }) => needsLaunch(kind)) });
    this.update(agent);
  }

  onTurnStarted(agent: AgentHandle): void {
    const log = this.slice.get(agent);
    if (log.rowsInTurn > 0) this.slice.set(agent, { ...log, rowsInTurn: 0 });
  }

  has(agent: AgentHandle, refusal: Allowance): boolean {
    return this.ofThisLaunch(agent).some((known) => isSame(known, refusal));
  }

  add(agent: AgentHandle, found: ShownRefusal): void {
    const entry = { key: `refusal:${randomUUID()}`, refusal: this.withState(agent, found) };
    const log = this.slice.get(agent);
    this.slice.set(agent, { ...log, entries: [...log.entries, entry].slice(-MAX_KEPT) });
    if (this.takeRow(agent)) this.writeRow(agent, entry);
  }

  /** Counts a row against the turn's limit. Returns false once that is used up. */
  takeRow(agent: AgentHandle): boolean {
    const log = this.slice.get(agent);
    this.slice.set(agent, { ...log, rowsInTurn: log.rowsInTurn + 1 });
    if (log.rowsInTurn === MAX_ROWS_IN_TURN) agent.note(TOO_MANY);
    return log.rowsInTurn < MAX_ROWS_IN_TURN;
  }

  /** Follows a change of the workspace's allowances, and tells the agent of those that it has met. */
  update(agent: AgentHandle): void {
    const log = this.slice.get(agent);
    const [allowed, revoked] = [new Set<string>(), new Set<string>()];
    const entries = log.entries.map((before) => {
      const entry = { ...before, refusal: this.withState(agent, before.refusal) };
      if (entry.refusal.state === before.refusal.state) return before;
      if (before.refusal.state === 'open') allowed.add(accessText(entry.refusal));
      if (entry.refusal.state === 'open') revoked.add(accessText(entry.refusal));
      if (agent.transcript.findRow(entry.key)) this.writeRow(agent, entry);
      return entry;
    });
    if (entries.some((entry, index) => entry !== log.entries[index])) this.slice.set(agent, { ...log, entries });
    if (agent.record.settings.mode !== 'sandbox') return;
    if (allowed.size > 0) agent.brief(`The user has allowed ${listed([...allowed])} in your sandbox.`);
    if (revoked.size > 0) agent.brief(`The user has stopped allowing ${listed([...revoked])} in your sandbox.`);
  }

  private withState(agent: AgentHandle, refusal: ShownRefusal): ShownRefusal {
    if (refusal.state === 'closed') return refusal;
    const isIn = (allowed: Allowance[]): boolean => allowed.some((each) => covers(each, refusal));
    if (!isIn(this.allowances.of(agent.record.workspaceId))) return { ...refusal, state: 'open' };
    const waits = needsLaunch(refusal.kind) && isSandboxed(agent) && !isIn(this.launchedWith(agent));
    return { ...refusal, state: waits ? 'pending' : 'allowed' };
  }

  private writeRow(agent: AgentHandle, { key, refusal }: Log['entries'][number]): void {
    agent.transcript.writeRow(key, { kind: 'note', text: refusalText(refusal), refusal });
  }
}
