import { setTimeout as delay } from 'node:timers/promises';
import { FROM_PERSON } from '../../shared/address';
import type { Agent, Receipt } from '../../shared/agent';
import { MusterError } from '../../shared/errors';
import type { HostEvent } from '../../shared/events';
import type { Committed } from '../agents/ledger';
import { isBystander } from '../agents/record';
import type { Roster } from '../agents/roster';
import type { Supervisor } from '../agents/supervisor';
import type { Workplace } from '../agents/workplace';
import type { Log } from '../platform/log';
import type { Environment } from '../platform/spawn';
import type { Store } from '../store/store';
import { Checkouts } from '../workspaces/checkouts';
import type { Checkout } from '../workspaces/git/checkout';
import type { Workspaces } from '../workspaces/workspaces';
import { Archives } from './archives';
import { Branches } from './branches';
import { Checkpoints } from './checkpoints';
import { Landing } from './landing';
import { Places } from './places';
import { Pulls } from './pulls';
import { Races } from './races';
import { Radar } from './radar';
import { Review } from './review';
import { Scripts } from './scripts';
import { SetupBook } from './setup';
import { Sharing } from './sharing';
import { Survey } from './survey';
import { Undo } from './undo';
import { goneError, isGone, portsOf, Worktrees } from './worktrees';

/** Each git process holds up the thread that starts it, so none is started unasked while the window opens. */
const OPENING_MS = 1000;

interface Surroundings {
  home: string;
  store: Store;
  workspaces: Workspaces;
  log: Log;
  publish(event: HostEvent): void;
  env(): Promise<Environment>;
  roster(): Roster;
}

/** Everything that Muster does with agents' folders and repositories: its parts, and what they have in common. */
export class Work implements Workplace {
  readonly store: Store;
  readonly workspaces: Workspaces;
  readonly checkouts: Checkouts;
  readonly worktrees: Worktrees;
  readonly places = new Places(this);
  readonly sharing = new Sharing(this);
  readonly setup = new SetupBook(this);
  readonly scripts = new Scripts(this);
  readonly checkpoints = new Checkpoints(this);
  readonly undo = new Undo(this);
  readonly survey = new Survey(this);
  readonly radar = new Radar(this);
  readonly review = new Review(this);
  readonly branches = new Branches(this);
  readonly landing = new Landing(this);
  readonly pulls = new Pulls(this);
  readonly races = new Races(this);
  readonly archives = new Archives(this);
  readonly publish: Surroundings['publish'];
  isDisposed = false;
  private readonly around: Surroundings;
  private readonly opened = delay(OPENING_MS, undefined, { ref: false });
  private looking: Promise<void> | undefined;

  constructor(around: Surroundings) {
    this.around = around;
    this.store = around.store;
    this.workspaces = around.workspaces;
    this.publish = around.publish;
    this.checkouts = new Checkouts(around.home, around.env);
    this.worktrees = new Worktrees(around.store, around.home);
  }

  get roster(): Roster {
    return this.around.roster();
  }

  async recover(): Promise<void> {
    await this.landing.clearScratch();
    await this.archives.finishRemovals();
    this.lookAgain();
    await this.opened;
    if (!this.isDisposed) await this.checkpoints.pruneAll();
  }

  /** For what changes with no sign, as files do that the person edits. */
  lookAgain(): void {
    this.looking ??= this.inBackground(
      this.opened.then(() => {
        this.looking = undefined;
        if (this.isDisposed) return;
        this.pulls.refreshOpen();
        return this.survey.all();
      }),
    );
  }

  dispose(): void {
    this.isDisposed = true;
    this.survey.dispose();
    this.pulls.dispose();
  }

  /** An expected failure has been shown where it belongs, or is met again by the next command. */
  inBackground(working: Promise<unknown>): Promise<void> {
    return working.then(
      () => {},
      (error: unknown) => {
        if (!this.isDisposed && !(error instanceof MusterError)) this.around.log('Work on a repository failed', error);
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

  /** A message in the person's name, who asked for it. */
  tell(agent: Supervisor, text: string): Promise<Receipt> {
    const { name } = agent.record;
    if (agent.provider.isPersonal)
      throw new MusterError('unsupported', `${name} is a shell, which would run a message as commands.`);
    return agent.send({ text, how: 'queue', attachments: [] }, { from: FROM_PERSON });
  }

  /** Says in the transcript, and to the agent, what was done to its files. */
  report(agent: Supervisor, text: string, briefing = text): void {
    agent.ledger.note(text);
    if (agent.provider.info.can.transcript) agent.briefing.add(briefing);
  }

  async ready(agent: Supervisor, signal: AbortSignal): Promise<void> {
    if (isBystander(agent.record)) return;
    this.archives.requireStaying(agent);
    await this.places.ready(agent, signal);
    const saving = this.checkpoints.rest(agent);
    // A command starts its work at once.
    if (agent.provider.isPersonal && agent.record.settings.args.length > 0) await saving;
    this.survey.soon(agent);
  }

  claim(agent: Parameters<Workplace['claim']>[0]): void {
    this.sharing.claim(agent);
  }

  variables(cwd: string): Environment {
    const worktree = this.worktrees.around(cwd);
    const [first, last] = (worktree && portsOf(worktree)) ?? [];
    if (!worktree || !first) return {};
    const { path } = this.workspaces.get(worktree.workspaceId);
    return { PORT: `${first}`, MUSTER_PORT: `${first}`, MUSTER_PORT_END: `${last}`, MUSTER_WORKSPACE: path };
  }

  holdTurn(agent: Supervisor): Promise<void> {
    return this.checkpoints.hold(agent);
  }

  saved(agent: Supervisor): Promise<void> {
    return this.checkpoints.saved(agent);
  }

  committed(agent: Supervisor, committed: Committed): void {
    if (isBystander(agent.record)) return;
    this.checkpoints.follow(agent, committed);
    this.survey.follow(agent, committed);
    this.sharing.follow(agent);
    if (committed.turns.at(-1)?.type === 'ended') this.races.turnEnded(agent);
  }

  describe(agent: Supervisor): Pick<Agent, 'git' | 'sharesWith'> {
    const sharesWith = this.sharing.others(agent);
    if (isBystander(agent.record)) return { sharesWith };
    const worktree = this.worktrees.around(agent.record.cwd);
    const surveyed = this.survey.of(agent);
    if (!worktree) return { sharesWith, git: surveyed };
    const { path, branch, base, pullRequest, archiveOnMerge } = worktree;
    const place = { path, ports: portsOf(worktree), isGone: this.survey.isGone(agent), archiveOnMerge };
    return {
      sharesWith,
      git: { branch, base, ...surveyed, worktree: place, pullRequest, landing: this.landing.stateOf(agent) },
    };
  }
}
