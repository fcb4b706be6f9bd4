import { randomUUID } from 'node:crypto';
import { join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { FROM_USER } from '../../../shared/contract/address';
import type { Size } from '../../../shared/contract/agents/terminal';
import type { Receipt } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { HostEvent } from '../../../shared/contract/events';
import type { Committed } from '../../agents/agent-store';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import type { Workplace } from '../../agents/workplace';
import type { Checkout } from '../../git/checkout';
import { Checkouts } from '../../git/checkouts';
import { userFolderOf } from '../../git/worktree';
import { Jobs } from '../../jobs/jobs';
import { Leases } from '../../jobs/leases';
import { Operations } from '../../jobs/operations';
import type { KeeperLink } from '../../keeper/client/keeper-link';
import type { Keepers } from '../../keeper/client/keepers';
import type { EnvironmentSource } from '../../platform/folder-environment';
import type { Log } from '../../platform/log';
import { isInside } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { Store } from '../../store/store';
import { GENERATED } from '../../store/transcripts';
import type { Workspaces } from '../../workspaces/workspaces';
import { Archives } from '../archives/archives';
import { Removal } from '../archives/removal';
import { Checkpoints } from '../checkpoints/checkpoints';
import { sweepIfDue } from '../checkpoints/sweep';
import { Undo } from '../checkpoints/undo';
import { CheckWorktrees } from '../checks/check-worktrees';
import { Checks } from '../checks/checks';
import { Hooks } from '../checks/hooks';
import { Commits } from '../landing/commits';
import { Landing } from '../landing/landing';
import { Merges } from '../landing/merges';
import { Pulls } from '../landing/pulls';
import { Updates } from '../landing/updates';
import { Races } from '../races/races';
import { Radar } from '../radar/radar';
import { Reverts } from '../review/reverts';
import { Review } from '../review/review';
import { Moves } from './moves';
import { Places } from './places';
import { Scripts } from './scripts';
import { SetupConfig } from './setup';
import { Sharing } from './sharing';
import { Sources } from './sources';
import { Survey } from './survey';
import { moveOldRefs } from './upgrade';
import { goneError, isGone, portsOf, Worktrees } from './worktrees';

/** Each git process holds up the thread that starts it, so none is started unasked while the window opens. */
const OPENING_MS = 1000;

interface WorkDeps {
  home: string;
  entriesDir: string;
  store: Store;
  keepers: Keepers;
  workspaces: Workspaces;
  log: Log;
  publish(event: HostEvent): void;
  env(place?: EnvironmentSource): Promise<Environment>;
  terminalSize(): Size;
  roster(): Roster;
  /** Called in the transaction that gives a workspace its new folder. */
  onMoved(from: string, to: string): void;
}

/** What the parts have in common, which is there before any of them is made. */
class Foundations {
  readonly store: Store;
  readonly workspaces: Workspaces;
  readonly checkouts: Checkouts;
  readonly worktrees: Worktrees;
  readonly publish: WorkDeps['publish'];
  readonly onMoved: WorkDeps['onMoved'];
  protected readonly deps: WorkDeps;
  protected readonly closing = new AbortController();

  constructor(deps: WorkDeps) {
    this.deps = deps;
    this.store = deps.store;
    this.workspaces = deps.workspaces;
    this.publish = deps.publish;
    this.onMoved = deps.onMoved;
    this.checkouts = new Checkouts(deps.home, deps.env, this.closing.signal);
    this.worktrees = new Worktrees(deps.store, deps.home);
  }
}

/** Everything that Muster does with agents' folders and repositories. */
export class Work extends Foundations implements Workplace {
  readonly leases = new Leases((keys) => this.onLeaseChanged(keys));
  readonly jobs: Jobs = new Jobs({
    ...this.deps,
    onChange: ({ agentId }) => this.roster.get(agentId)?.announce(),
    onEnded: (job, output) => this.scripts.recordEnd(job, output),
  });
  readonly operations: Operations = new Operations({
    ...this.deps,
    leases: this.leases,
    findAgent: (nameOrId) => this.roster.named(nameOrId)?.record.id,
    stopJob: (id) => this.jobs.stop(id),
    settle: (keys) =>
      Promise.all(keys.flatMap((key) => this.agentsIn(key)).map((agent) => this.checkpoints.filesRead(agent))),
    onChange: (agentId) => this.roster.get(agentId)?.announce(),
  });
  readonly sources = new Sources(this);
  readonly moves = new Moves(this);
  readonly places = new Places(this);
  readonly sharing = new Sharing(this);
  readonly setup = new SetupConfig(this);
  readonly scripts = new Scripts(this);
  readonly checkWorktrees = new CheckWorktrees(this, this.deps.home);
  readonly checks = new Checks(this);
  readonly hooks = new Hooks(this);
  readonly checkpoints = new Checkpoints(this);
  readonly undo = new Undo(this);
  readonly reverts = new Reverts(this);
  readonly survey = new Survey(this);
  readonly radar = new Radar(this);
  readonly review = new Review(this);
  readonly commits = new Commits(this);
  readonly merges = new Merges(this);
  readonly updates = new Updates(this);
  readonly landing = new Landing(this);
  readonly pulls = new Pulls(this);
  readonly races = new Races(this);
  readonly archives = new Archives(this);
  readonly removal = new Removal(this);
  private readonly opened = delay(OPENING_MS, undefined, { ref: false });
  private looking: Promise<void> | undefined;

  get roster(): Roster {
    return this.deps.roster();
  }

  get isDisposed(): boolean {
    return this.closing.signal.aborted;
  }

  /** Picks up what the last host left. The leases of its operations are taken first, so that no message overtakes one. */
  async recover(): Promise<void> {
    const { roster, operations, worktrees, checkouts } = this;
    const isPreparing = ({ record, status }: Supervisor): boolean =>
      !record.launch && status === 'starting' && worktrees.around(record.cwd) !== undefined;
    const preparing = roster.all().filter(isPreparing);
    const leftGit = operations.reserve() || preparing.length > 0 ? checkouts.waitForLeftoverGit() : undefined;
    const links: KeeperLink[] = await this.deps.keepers.findRunning();
    this.checkpoints.recover();
    await Promise.all([roster.recover(links, this.jobs.processIds()), this.jobs.recover(links)]);
    await moveOldRefs(this);
    if (this.isDisposed) return;
    for (const worktree of worktrees.all().filter(({ isDeleting }) => isDeleting))
      void this.inBackground(
        this.leases.hold(
          [worktree.path],
          'a removal',
          async () => worktree.isDeleting && this.archives.deleteFolder(worktree),
        ),
      );
    const resume = (): void => {
      if (this.isDisposed) return;
      operations.resume();
      // A failure shows as the agent's problem.
      for (const agent of preparing) agent.wake().catch(() => {});
    };
    if (leftGit) void this.inBackground(leftGit.then(resume));
    else resume();
    this.lookAgain();
    void this.inBackground(
      this.opened.then(() => (this.isDisposed ? undefined : this.checkpoints.pruneAll().then(() => sweepIfDue(this)))),
    );
  }

  /** For what changes with no sign, as files do that the user edits. */
  lookAgain(): void {
    this.looking ??= this.inBackground(
      this.opened.then(async () => {
        this.looking = undefined;
        if (this.isDisposed) return;
        this.pulls.refreshOpen();
        for (const { id } of this.workspaces.list()) await this.moves.follow(id);
        await this.survey.all();
      }),
    );
  }

  dispose(): void {
    this.closing.abort();
    for (const part of [this.operations, this.jobs, this.survey, this.pulls]) part.dispose();
  }

  /** An expected failure has been shown where it belongs, or is met again by the next command. */
  inBackground(working: Promise<unknown>): Promise<void> {
    return working.then(
      () => {},
      (error: unknown) => {
        if (!this.isDisposed && !(error instanceof MusterError)) this.deps.log('Work on a repository failed', error);
      },
    );
  }

  /** Nothing for a plain folder. Throws for a worktree that is gone, and in a workspace that is not trusted. */
  async checkoutOf({ record }: Supervisor): Promise<Checkout | undefined> {
    const worktree = this.worktrees.around(record.cwd);
    if (worktree && isGone(worktree)) throw goneError(record.name, worktree);
    if (worktree?.stage === 'planned')
      throw new MusterError('not-found', `The worktree of ${record.name} has not been made yet.`);
    if (!worktree) await this.workspaces.admit(record.cwd);
    return this.checkouts.find(worktree?.path ?? record.cwd);
  }

  async requireCheckout(agent: Supervisor): Promise<Checkout> {
    const { name, cwd } = agent.record;
    const checkout = await this.checkoutOf(agent);
    if (!checkout) throw new MusterError('unsupported', `${name} works in ${cwd}, which git does not track.`);
    return checkout;
  }

  /** The agents and mirrors that work in a checkout. */
  agentsIn(root: string): Supervisor[] {
    return this.roster
      .all()
      .filter(
        ({ record: { cwd } }) =>
          cwd.startsWith(root) && isInside(root, cwd) && (this.worktrees.around(cwd)?.path ?? root) === root,
      );
  }

  /** Those of them that are in a turn and may write. Shells and agents that only plan do not count. */
  writersIn(root: string, { withMirrors = false } = {}): Supervisor[] {
    return this.agentsIn(root).filter(
      (agent) => agent.isBusy && (agent.record.mirror ? withMirrors : this.sharing.mayWrite(agent.record)),
    );
  }

  requireNoTurn(agent: Supervisor): void {
    const { name, state, mirror } = agent.record;
    if (state.turn || (agent.isBusy && (mirror || agent.provider.kind !== 'shell')))
      throw new MusterError('in-use', `${name} is in the middle of a turn; wait for it, or interrupt it.`);
  }

  /** A message in the name of the user, who asked for it. The same `id` twice is one message. */
  tell(agent: Supervisor, text: string, id: string = randomUUID()): Promise<Receipt> {
    const { name } = agent.record;
    if (agent.provider.kind === 'shell')
      throw new MusterError('unsupported', `${name} is a shell, which would run a message as commands.`);
    return agent.send({ id: GENERATED + id, text, how: 'queue', attachments: [] }, { from: FROM_USER });
  }

  /** Says in the transcript, and to the agent, what was done to its files. */
  report(agent: Supervisor, text: string, briefing = text): void {
    agent.ledger.note(text);
    if (agent.provider.info.can.transcript) agent.briefing.add(briefing);
  }

  async ready(agent: Supervisor, signal: AbortSignal): Promise<void> {
    if (agent.record.mirror) return;
    await this.removal.waitForOutcome(agent, signal);
    await this.places.ready(agent, signal);
    const saving = this.checkpoints.hold(agent);
    // A command starts its work at once.
    if (agent.provider.kind === 'shell' && agent.record.settings.args.length > 0) await saving;
    this.survey.soon(agent);
  }

  claim(agent: Parameters<Workplace['claim']>[0]): void {
    this.sharing.claim(agent);
  }

  placeOf(cwd: string): EnvironmentSource {
    const worktree = this.worktrees.around(cwd);
    return worktree ? this.placeIn(worktree.path, userFolderOf(worktree.source), cwd) : { folder: cwd };
  }

  /** For `cwd` in a worktree at `path`, which stands for the user's checkout at `source`. */
  placeIn(path: string, source: string, cwd: string): EnvironmentSource {
    return { folder: join(source, relative(path, cwd)), worktree: { source, path } };
  }

  variables(cwd: string): Environment {
    const worktree = this.worktrees.around(cwd);
    return worktree ? this.variablesFor(worktree) : {};
  }

  variablesFor(place: { port?: number; workspaceId: string }): Environment {
    const [first, last] = portsOf(place) ?? [];
    if (!first) return {};
    const { path } = this.workspaces.get(place.workspaceId);
    return { PORT: `${first}`, MUSTER_PORT: `${first}`, MUSTER_PORT_END: `${last}`, MUSTER_WORKSPACE: path };
  }

  blockedReason({ record }: Supervisor): string | undefined {
    const lease = this.leases.over(record.cwd);
    return lease && `Waiting for ${lease.purpose}`;
  }

  holdTurn(agent: Supervisor): Promise<void> {
    return this.checkpoints.hold(agent);
  }

  filesRead(agent: Supervisor): Promise<void> {
    return this.checkpoints.filesRead(agent);
  }

  saved(agent: Supervisor): Promise<void> {
    return this.checkpoints.saved(agent);
  }

  committed(agent: Supervisor, committed: Committed): void {
    if (agent.record.mirror) return;
    this.checkpoints.follow(agent, committed);
    this.survey.follow(agent, committed);
    this.sharing.follow(agent);
    const turn = committed.turns.at(-1);
    // What the last operation said was about the files before this turn.
    if (turn && !agent.isRecovering && agent.provider.kind !== 'shell')
      this.operations.dismiss(agent.record.id, () => turn.type === 'ended');
    if (turn?.type !== 'ended') return;
    this.races.turnEnded(agent);
    void this.inBackground(this.checkpoints.saved(agent).then(() => sweepIfDue(this)));
  }

  describe(agent: Supervisor): ReturnType<Workplace['describe']> {
    const { id, cwd, mirror } = agent.record;
    const sharesWith = this.sharing.others(agent);
    if (mirror) return { sharesWith };
    const jobs = this.jobs.latestOf(id);
    const common = { sharesWith, jobs: jobs.length > 0 ? jobs : undefined, operation: this.operations.describe(id) };
    const worktree = this.worktrees.around(cwd);
    const surveyed = this.survey.of(agent);
    if (!worktree) return { ...common, git: surveyed };
    const { path, branch, base, pullRequest, archiveOnMerge } = worktree;
    const place = { path, ports: portsOf(worktree), isGone: this.survey.isGone(agent), archiveOnMerge };
    return {
      ...common,
      git: { branch, base, ...surveyed, worktree: place, pullRequest, landing: this.landing.stateOf(agent) },
    };
  }

  /** Messages that waited can go, and others show why they wait. */
  private onLeaseChanged(keys: string[]): void {
    if (this.isDisposed) return;
    for (const agent of this.roster.all()) {
      const { id, cwd } = agent.record;
      const isThere = keys.some((key) => cwd.startsWith(key) && isInside(key, cwd));
      if (isThere) this.checkpoints.dropHeld(agent);
      if (isThere || this.operations.runningFor(id).length > 0) agent.announce();
      if (isThere) agent.outbox.pump();
    }
  }
}
