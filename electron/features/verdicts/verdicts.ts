import { setTimeout as delay } from 'node:timers/promises';
import { MusterError } from '../../../shared/contract/errors';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import { type Serial, serial } from '../../platform/serial';
import type { Transcripts } from '../../store/transcripts';
import type { GitStatus } from '../git-status/reader';
import type { GitStatusTracker } from '../git-status/tracker';
import type { WorkingCopies } from '../worktrees/working-copy';
import { FileWatch } from './file-watch';
import { isCommitted, type Judge, RunRefused, uncheckedFor } from './judge';
import type { RunPolicy } from './run-policy';
import {
  type Judged,
  readTurnEnd,
  type TurnEnd,
  type VerdictState,
  verdictStateSchema,
  withPullChecks,
  withTurnEnd,
} from './state';

/** The user is probably still editing a checkout of their own that has just changed. */
const EDIT_PAUSE_MS = 3000;
/** How old a look at files that are not all watched may be, for a command that shows their verdict. */
const REREAD_MS = 2000;

interface Deps {
  agents: Agents;
  lifetime: Lifetime;
  transcripts: Transcripts;
  workingCopies: WorkingCopies;
  gitStatus: GitStatusTracker;
  judge: Judge;
  policy: RunPolicy;
}

interface Request {
  /** The user wants it now, so checks run even if they would not by themselves. */
  isAsked?: boolean;
  isFresh?: boolean;
  /** A result that it may rest on has changed. */
  isForced?: boolean;
  /** As just read by a refresh. */
  status?: GitStatus;
  /** Files that have been read since this time will do, as those of the turn's checkpoint are. */
  since?: number;
}

type Keys = Pick<Judged, 'filesKey' | 'setupKey' | 'turnAt'>;

interface Judging extends Keys {
  controller: AbortController;
  isAsked: boolean;
  /** Present once it needs a run. */
  progress?: string;
  done: Promise<void>;
}

interface Tracking {
  inOrder: Serial;
  /** How many requests have not read the files yet. */
  reading: number;
  /** The key of the latest files that this host has seen, and when they were read. */
  seen?: { filesKey: string; readAt: number; status?: GitStatus };
  judging?: Judging;
  /** The first files that were read after a turn. */
  firstSeen?: { turnAt: number; tree: string };
}

const turnAtOf = ({ record }: AgentHandle): number => record.state.lastTurn?.at ?? 0;
const checking = (summary: string): Verdict => ({ state: 'checking', summary, flags: [] });

/** Keeps each agent's verdict, and makes it again when the files, the base or the check have changed. */
export class Verdicts {
  private readonly deps: Deps;
  private readonly states: Slice<VerdictState>;
  private readonly tracking = new WeakMap<AgentHandle, Tracking>();
  private readonly files: FileWatch;

  constructor(deps: Deps) {
    this.deps = deps;
    this.states = deps.agents.slice('verdict', verdictStateSchema, { onArchive: 'drop' });
    this.files = new FileWatch((agent) => deps.gitStatus.refreshSoon(agent));
  }

  /** As clients see it. */
  of(agent: AgentHandle): Verdict | undefined {
    if (!this.isTracked(agent) || agent.record.state.turn) return undefined;
    return withTurnEnd(this.ofFiles(agent), this.turnEndOf(agent));
  }

  /** What the agent's current files come to, whatever its turn said. */
  ofFiles(agent: AgentHandle): Verdict {
    const { judging, seen } = this.trackingOf(agent);
    const judged = this.judgedSinceTurn(agent);
    const isCurrent = judged && judged.filesKey === (seen ?? judged).filesKey && !judging?.progress;
    if (isCurrent) return withPullChecks(judged.verdict, this.deps.workingCopies.of(agent).worktree?.pullRequest);
    const writer = !judging && judged && this.otherWriter(agent);
    return checking(
      judging?.progress ?? (writer ? `Waiting for ${writer.record.name} to end its turn` : 'Reading its files'),
    );
  }

  /** The verdict on the files as the last turn left them, even if another agent in the folder has changed them since. */
  afterTurn(agent: AgentHandle): Verdict | undefined {
    const judged = this.judgedSinceTurn(agent);
    const verdict = this.of(agent);
    return judged && verdict?.state === 'checking' ? withTurnEnd(judged.verdict, this.turnEndOf(agent)) : verdict;
  }

  /** The status that a current verdict rests on, and a key that differs whenever its grounds do. */
  groundsOf(agent: AgentHandle): { status: GitStatus; key: string } | undefined {
    const { seen } = this.trackingOf(agent);
    const judged = this.judgedSinceTurn(agent);
    if (!seen?.status || judged?.filesKey !== seen.filesKey) return undefined;
    return { status: seen.status, key: `${judged.filesKey} ${judged.setupKey}` };
  }

  /** Whether its verdict is on the files that its last turn left, which nobody has edited since. */
  isAsTurnLeftIt(agent: AgentHandle): boolean {
    const judged = this.judgedSinceTurn(agent);
    return judged !== undefined && judged.turnTree === judged.verdict.tree;
  }

  isJudging(agent: AgentHandle): boolean {
    return this.trackingOf(agent).judging !== undefined;
  }

  isTracked(agent: AgentHandle): boolean {
    const { kind, state } = agent.record;
    return (kind === 'agent' && state.lastTurn !== undefined) || this.states.get(agent) !== undefined;
  }

  /** Gives a verdict from now on to an agent that has had no turn, or to a shell. */
  track(agent: AgentHandle): void {
    if (!this.isTracked(agent)) this.states.set(agent, {});
  }

  /** Whether this host has compared the agent's verdict with its files, and would have heard of an edit since. */
  isVerified(agent: AgentHandle): boolean {
    const { seen } = this.trackingOf(agent);
    const mayHaveMissed = seen && this.files.isPartial(agent) && performance.now() - seen.readAt > REREAD_MS;
    return !this.of(agent) || this.isFinal(agent) || (seen !== undefined && !mayHaveMissed);
  }

  /** Stores how the last turn ended, unless that is known. */
  saveTurnEnd(agent: AgentHandle): void {
    const state = this.states.get(agent);
    if (agent.record.kind !== 'agent' || agent.record.state.turn || (state?.turn?.at ?? 0) === turnAtOf(agent)) return;
    this.states.set(agent, { ...state, turn: readTurnEnd(agent, this.deps.transcripts) });
  }

  dismissTurnEnd(agent: AgentHandle, at: number): void {
    if (agent.record.state.turn || at !== turnAtOf(agent))
      throw new MusterError('changed', `${agent.record.name} has had another turn since.`);
    this.states.set(agent, { ...this.states.get(agent), turn: { at } });
    this.requestSoon(agent, { isForced: true });
  }

  onTurnStarted(agent: AgentHandle): void {
    this.files.stop(agent);
  }

  requestSoon(agent: AgentHandle, request: Request = {}): void {
    if (this.isTracked(agent)) void this.deps.lifetime.inBackground(this.request(agent, request));
  }

  /** Resolves once the files have been read and, if that was needed, judged. A later request may have taken over. */
  async request(agent: AgentHandle, request: Request): Promise<void> {
    await (await this.begin(agent, request))?.done;
  }

  /** Resolves once the files have been read. */
  begin(agent: AgentHandle, request: Request): Promise<Judging | undefined> {
    const tracking = this.trackingOf(agent);
    tracking.reading++;
    return tracking.inOrder(() => this.read(agent, request)).finally(() => tracking.reading--);
  }

  /** Compares each verdict with the latest git status and set-up. */
  async review(): Promise<void> {
    const { agents, gitStatus, policy } = this.deps;
    const tracked = agents.all().filter((agent) => this.isTracked(agent));
    for (const [workspaceId, own] of Map.groupBy(tracked, ({ record }) => record.workspaceId)) {
      const setupKey = await policy.setupKeyOf(workspaceId);
      for (const agent of own) if (!agent.isDisposed) this.reviewOne(agent, gitStatus.cached(agent), setupKey);
    }
  }

  /** A check that somebody else asked for may have passed where the last one failed. */
  onResult(tree: string | undefined): void {
    for (const agent of this.deps.agents.all())
      if (this.states.get(agent)?.judged?.merged === tree && !this.trackingOf(agent).judging)
        this.requestSoon(agent, { isForced: true });
  }

  forget(agent: AgentHandle): void {
    this.abort(agent);
    this.files.stop(agent);
  }

  dispose(): void {
    this.files.dispose();
  }

  private trackingOf(agent: AgentHandle): Tracking {
    const tracking = this.tracking.get(agent) ?? { inOrder: serial(), reading: 0 };
    this.tracking.set(agent, tracking);
    return tracking;
  }

  private judgedSinceTurn(agent: AgentHandle): Judged | undefined {
    const { judged } = this.states.get(agent) ?? {};
    return judged?.turnAt === turnAtOf(agent) ? judged : undefined;
  }

  /** Once the work of an agent in place is committed, what happens in its folder is not its doing. */
  private isFinal(agent: AgentHandle): boolean {
    return this.judgedSinceTurn(agent)?.verdict.state === 'landed' && !this.deps.workingCopies.of(agent).worktree;
  }

  private turnEndOf(agent: AgentHandle): Omit<TurnEnd, 'at'> | undefined {
    const request = agent.record.state.requests.find(({ isAside }) => isAside);
    if (request) return { question: request.kind === 'plan' ? request.title : request.summary };
    const { turn } = this.states.get(agent) ?? {};
    return turn?.at === turnAtOf(agent) ? turn : undefined;
  }

  private otherWriter(agent: AgentHandle): AgentHandle | undefined {
    const { workingCopies, gitStatus } = this.deps;
    const root = gitStatus.cached(agent)?.checkout.root;
    return root
      ? workingCopies
          .of(agent)
          .writersIn(root)
          .find((other) => other !== agent)
      : undefined;
  }

  private abort(agent: AgentHandle): void {
    const tracking = this.trackingOf(agent);
    tracking.judging?.controller.abort(new MusterError('cancelled', 'Its files have changed.'));
    tracking.judging = undefined;
  }

  private reviewOne(agent: AgentHandle, status: GitStatus | undefined, setupKey: string): void {
    const { workingCopies, gitStatus, judge } = this.deps;
    const tracking = this.trackingOf(agent);
    const { seen, judging, reading } = tracking;
    if (this.isFinal(agent)) return;
    if (!seen) return this.requestSoon(agent, { status });
    const isLost = !status && gitStatus.describe(agent)?.problem !== undefined;
    const isNewer = status && status.readAt > seen.readAt;
    if (isNewer)
      tracking.seen = { filesKey: judge.filesKeyOf(workingCopies.of(agent), status), readAt: status.readAt, status };
    const known = judging ?? this.judgedSinceTurn(agent);
    const hasNewFiles = known?.filesKey !== tracking.seen?.filesKey;
    if (agent.record.state.turn) return void (hasNewFiles && this.abort(agent));
    if (!hasNewFiles && known?.setupKey === setupKey && (!isLost || known.filesKey.startsWith('unread '))) return;
    agent.announce();
    // Files that another agent is still writing are judged once, for this agent's own turn.
    if ((known || reading > 0) && this.otherWriter(agent)) return;
    this.requestSoon(agent, { status: isNewer ? status : undefined });
  }

  private async read(agent: AgentHandle, request: Request): Promise<Judging | undefined> {
    const { workingCopies, gitStatus, judge, policy, lifetime } = this.deps;
    const tracking = this.trackingOf(agent);
    const copy = workingCopies.of(agent);
    const isMoot = (): boolean => agent.isDisposed || agent.record.state.turn !== undefined;
    await Promise.all([lifetime.recovered, agent.turnSaved()]);
    if (isMoot() || this.isFinal(agent)) return undefined;
    this.saveTurnEnd(agent);
    const [turnAt, readAt] = [turnAtOf(agent), performance.now()];
    const readStatus = async (): Promise<GitStatus> => {
      if (request.status && request.status.readAt >= (tracking.seen?.readAt ?? 0) && this.judgedSinceTurn(agent))
        return request.status;
      if (await copy.findCheckout()) return gitStatus.read(agent, request.since);
      throw new RunRefused('no-repository', 'Its folder is not in a git repository');
    };
    const [status, setupKey] = await Promise.all([
      readStatus().catch(uncheckedFor),
      policy.setupKeyOf(agent.record.workspaceId),
    ]);
    if (isMoot() || turnAt !== turnAtOf(agent)) return undefined;
    const isRead = 'checkout' in status;
    const filesKey = isRead ? judge.filesKeyOf(copy, status) : `unread ${status.summary}`;
    const isFirstLook = !tracking.seen;
    tracking.seen = isRead ? { filesKey, readAt: status.readAt, status } : { filesKey, readAt };
    if (isRead && (copy.worktree || status.files.length > 0))
      void lifetime.inBackground(this.files.start(agent, status, copy.workspace.path));
    else if (!isRead) this.files.stop(agent);
    if (isRead && tracking.firstSeen?.turnAt !== turnAt)
      tracking.firstSeen = { turnAt, tree: this.judgedSinceTurn(agent)?.turnTree ?? status.to };

    const { judging } = tracking;
    const isSame = (other?: Judged | Judging): boolean => other?.filesKey === filesKey && other.setupKey === setupKey;
    // One that has started no run may have been refused it already, for want of being asked.
    const mayBeRefused = request.isAsked && !judging?.isAsked && !judging?.progress;
    if (judging && isSame(judging) && !request.isFresh && !mayBeRefused) {
      // A turn that changed nothing takes over the runs for the turn before it.
      Object.assign(judging, { turnAt, isAsked: judging.isAsked || request.isAsked === true });
      return judging;
    }
    this.abort(agent);
    const judged = this.judgedSinceTurn(agent);
    const mayRunNow = (request.isAsked || isFirstLook) && judged?.verdict.state === 'unchecked';
    if (isSame(judged) && !judging && !request.isForced && !request.isFresh && !mayRunNow) return void agent.announce();
    if (!isRead) return void this.save(agent, { verdict: status, filesKey, setupKey, turnAt });
    return this.startJudging(agent, status, { filesKey, setupKey, turnAt }, request);
  }

  private startJudging(agent: AgentHandle, status: GitStatus, keys: Keys, request: Request): Judging {
    const { workingCopies, judge, policy } = this.deps;
    const tracking = this.trackingOf(agent);
    const copy = workingCopies.of(agent);
    const before = this.judgedSinceTurn(agent);
    const controller = new AbortController();
    const { signal } = controller;
    const { workspaceId } = agent.record;
    const judging: Judging = { ...keys, controller, isAsked: request.isAsked === true, done: Promise.resolve() };
    const ticket = policy.ticketFor({
      workspaceId,
      signal,
      isAsked: () => judging.isAsked,
      priority: () => policy.priorityOf(agent),
    });
    const show = (progress: string): void => {
      judging.progress = progress;
      agent.announce();
    };
    const beforeRun = async (what: string): Promise<void> => {
      if (!judging.isAsked && this.turnEndOf(agent)?.cutShort)
        throw new RunRefused('not-automatic', 'Its files are checked when you ask');
      if (!judging.progress && !judging.isAsked && before && !copy.worktree)
        await delay(EDIT_PAUSE_MS, undefined, { signal, ref: false });
      if (!judging.progress && policy.isBusy(workspaceId)) show('Waiting for other checks');
      await ticket.take();
      show(what);
    };
    const run = async (): Promise<void> => {
      const options = { watcher: ticket.watcher, beforeRun, freshSince: request.isFresh ? Date.now() : undefined };
      const outcome = await judge
        .judge(copy, status, before, options)
        .catch((error: unknown) => ({ verdict: uncheckedFor(error) }));
      ticket.release();
      if (signal.aborted || agent.isDisposed) return;
      tracking.judging = undefined;
      const about = { head: status.head, isCommitted: isCommitted(status), turnTree: tracking.firstSeen?.tree };
      this.save(agent, { ...outcome, ...keys, ...about, turnAt: judging.turnAt });
    };
    tracking.judging = judging;
    judging.done = run();
    judging.done.catch(() => {});
    agent.announce();
    return judging;
  }

  private save(agent: AgentHandle, judged: Judged): void {
    this.states.set(agent, { ...this.states.get(agent), judged });
    if (this.isFinal(agent)) this.files.stop(agent);
  }
}
