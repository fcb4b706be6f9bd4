import { z } from 'zod';
import { errorData } from '../../../shared/contract/errors';
import { MAX_REPAIRS } from '../../../shared/contract/verdicts/constants';
import type { Repair, Verdict } from '../../../shared/contract/verdicts/schemas';
import type { AgentChange } from '../../agents/agent-events';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import type { PreferenceStore } from '../../core/preferences';
import type { Operations } from '../../jobs/operations';
import { digest } from '../../platform/digest';
import { GENERATED } from '../../store/transcripts';
import type { Landing } from '../landing/register';
import { mayWrite, type WorkingCopies } from '../worktrees/working-copy';
import type { Fixer } from './fixer';
import type { Verdicts } from './verdicts';

/** This is a stored format: add to it, or migrate. */
const repairStateSchema = z.object({
  /** Absent while the preference decides. */
  isAutomatic: z.boolean().optional(),
  /** Those since the user's last message. `turnAt` is the end of the turn that each followed. */
  rounds: z.array(
    z.object({ turnAt: z.number(), tree: z.string().optional(), failure: z.string(), isCi: z.boolean() }),
  ),
  /** The last round's message has been sent, and its turn has not ended. */
  isSent: z.boolean().optional(),
  stopped: z.string().optional(),
  /** The user has stopped the agent, which a repair must not undo. */
  isHalted: z.boolean().optional(),
  /** The last tree that was pushed for a round. */
  pushed: z.string().optional(),
  /** The files at the time when the user turned repairs on. */
  allowedTree: z.string().optional(),
});
type RepairState = z.infer<typeof repairStateSchema>;

interface Deps {
  agents: Agents;
  lifetime: Lifetime;
  preferences: PreferenceStore;
  operations: Operations;
  workingCopies: WorkingCopies;
  landing: Landing;
  verdicts: Verdicts;
  fixer: Fixer;
}

const NO_REPAIRS: RepairState = { rounds: [] };

/** Sends failing work back to its agent, until it passes or that no longer helps. */
export class Repairs {
  private readonly deps: Deps;
  private readonly states: Slice<RepairState, RepairState>;
  private readonly acting = new Set<AgentHandle>();

  constructor(deps: Deps) {
    this.deps = deps;
    this.states = deps.agents.slice('repair', repairStateSchema.catch(NO_REPAIRS), {
      empty: NO_REPAIRS,
      onArchive: 'drop',
    });
  }

  describe(agent: AgentHandle): Repair | undefined {
    const { rounds, stopped } = this.states.get(agent);
    const isAutomatic = this.isAutomatic(agent);
    return isAutomatic || rounds.length > 0 ? { isAutomatic, round: rounds.length, stopped } : undefined;
  }

  /** Whether its failure is being sent back, so that the user need not be told of it yet. */
  isDue(agent: AgentHandle): boolean {
    return (
      this.acting.has(agent) ||
      this.mayStart(agent) ||
      (this.states.get(agent).isSent === true && !agent.record.state.turn && agent.outbox.isMoving)
    );
  }

  set(agent: AgentHandle, isAutomatic: boolean): void {
    const state = this.states.get(agent);
    const isRestart = isAutomatic && !state.isSent && (state.stopped !== undefined || !this.isAutomatic(agent));
    const allowedTree = this.deps.verdicts.groundsOf(agent)?.status.to;
    this.states.set(agent, { ...(isRestart ? NO_REPAIRS : state), isAutomatic, allowedTree });
  }

  onChange(agent: AgentHandle, change: AgentChange): void {
    const { isAutomatic, isSent, rounds, stopped, isHalted } = this.states.get(agent);
    if (change.type === 'stop-requested' && this.isAutomatic(agent)) this.change(agent, { isHalted: true });
    if (change.type === 'resume-requested' && isHalted) this.change(agent, { isHalted: undefined });
    if (change.type === 'turn-ended' && isSent) this.change(agent, { isSent: undefined });
    // A turn that no repair started is a new piece of work.
    if (
      change.type === 'turn-started' &&
      !isSent &&
      !this.acting.has(agent) &&
      (rounds.length > 0 || stopped || isHalted)
    )
      this.states.set(agent, { ...NO_REPAIRS, isAutomatic });
    const isLost =
      change.type === 'receipt' &&
      change.entry.id.startsWith(GENERATED) &&
      ['dropped', 'failed'].includes(change.receipt.state);
    if (isLost && isSent) this.change(agent, { isSent: undefined, stopped: 'Its message did not reach the agent' });
  }

  /** Call this on every change of the agent. */
  process(agent: AgentHandle): void {
    const { lifetime, verdicts } = this.deps;
    const verdict = this.acting.has(agent) || !this.isAutomatic(agent) ? undefined : verdicts.of(agent);
    const action = verdict && (this.mayStart(agent) ? this.repair : this.mustPush(agent, verdict) && this.push);
    if (!action) return;
    this.acting.add(agent);
    const acting = Promise.resolve().then(() => action.call(this, agent, verdict));
    void lifetime.inBackground(
      acting
        .catch((error: unknown) => errorData(error).code !== 'changed' && errorData(error).message)
        .then((reason) => {
          this.acting.delete(agent);
          if (reason) this.stop(agent, reason);
          else agent.announce();
        }),
    );
  }

  private isAutomatic(agent: AgentHandle): boolean {
    const isOn = this.states.get(agent).isAutomatic ?? this.deps.preferences.current.autoRepair;
    return isOn && agent.record.kind === 'agent' && mayWrite(agent.record);
  }

  private mayStart(agent: AgentHandle): boolean {
    const { verdicts, workingCopies } = this.deps;
    const { isSent, stopped, isHalted, allowedTree } = this.states.get(agent);
    if (!this.isAutomatic(agent) || isSent || stopped || isHalted) return false;
    const verdict = verdicts.of(agent);
    if (verdict?.state !== 'failing' || !verdicts.groundsOf(agent)) return false;
    // The user's own edits are not for the agent to repair.
    if (!verdicts.isAsTurnLeftIt(agent) && verdict.tree !== allowedTree) return false;
    const isCiRunning =
      verdict.failedCi &&
      workingCopies.of(agent).worktree?.pullRequest?.checks.some(({ bucket }) => bucket === 'pending');
    const { status, outbox, record } = agent;
    return (
      (status === 'idle' || status === 'asleep') &&
      outbox.entries.length === 0 &&
      !record.problem &&
      !isCiRunning &&
      !this.isOperating(agent)
    );
  }

  private isOperating({ record }: AgentHandle): boolean {
    return this.deps.operations.runningFor(record.id).length > 0;
  }

  /** The repair of a failed CI shows only once it is pushed. Suspect work is not. */
  private mustPush(agent: AgentHandle, { state, tree, reason }: Verdict): boolean {
    const { rounds, isSent, stopped, pushed } = this.states.get(agent);
    const pull = this.deps.workingCopies.of(agent).worktree?.pullRequest;
    const isGood = state === 'ready' || (reason === 'no-check' && state === 'unchecked');
    const isFromRound = this.isFromLastRound(agent) && this.deps.verdicts.isAsTurnLeftIt(agent);
    const isOwnRepair = rounds.some(({ isCi }) => isCi) && !isSent && !stopped && isFromRound;
    return (
      isGood &&
      isOwnRepair &&
      pull?.state === 'open' &&
      tree !== pull.tree &&
      pushed === undefined &&
      !this.isOperating(agent)
    );
  }

  private isFromLastRound(agent: AgentHandle): boolean {
    return this.states.get(agent).rounds.at(-1)?.turnAt !== agent.record.state.lastTurn?.at;
  }

  /** Resolves with the reason to stop, if there is one. */
  private async repair(agent: AgentHandle, { tree, failedCi }: Verdict): Promise<string | undefined> {
    const turnAt = agent.record.state.lastTurn?.at ?? 0;
    const fix = await this.deps.fixer.prepare(agent, tree);
    const failure = digest(fix.failure);
    // A round that the last host began is sent again under the same id.
    const earlier = this.states.get(agent).rounds.filter((round) => round.turnAt !== turnAt);
    if (earlier.some((round) => round.tree === tree)) return 'The repair changed nothing';
    if (earlier.some((round) => round.failure === failure)) return 'It failed in the same way again';
    if (earlier.length >= MAX_REPAIRS) return `It still fails after ${MAX_REPAIRS} repairs`;
    if (agent.isBusy || turnAt !== (agent.record.state.lastTurn?.at ?? 0)) return undefined;
    this.change(agent, {
      rounds: [...earlier, { turnAt, tree, failure, isCi: failedCi !== undefined }],
      pushed: undefined,
    });
    await fix.send(`repair:${agent.record.id}:${turnAt}:${tree}`);
    if (turnAt === (agent.record.state.lastTurn?.at ?? 0)) this.change(agent, { isSent: true });
    return undefined;
  }

  private async push(agent: AgentHandle, { tree }: Verdict): Promise<undefined> {
    const { id } = agent.record;
    await this.deps.landing
      .push({ agent: id, operationId: `repair-push:${id}:${tree}`, tree, noVerify: false })
      .finally(() => this.change(agent, { pushed: tree }));
    return undefined;
  }

  private stop(agent: AgentHandle, reason: string): void {
    agent.commit(() => {
      this.change(agent, { stopped: reason });
      agent.note(
        `Automatic repair has stopped: ${reason.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, '')}.`,
      );
      agent.notify({ kind: 'done', text: reason, isTurnEnd: true });
    });
  }

  private change(agent: AgentHandle, fields: Partial<RepairState>): void {
    this.states.set(agent, { ...this.states.get(agent), ...fields });
  }
}
