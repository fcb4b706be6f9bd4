import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { savedAsPointers, unsavedPaths } from '../../git/unsaved';
import { isOwnWorktree, requireUnlocked } from '../../git/worktree';
import { JobError } from '../../jobs/jobs';
import { unlessAborted } from '../../jobs/leases';
import type { OperationContext, StartOperation } from '../../jobs/operations';
import { isChangedSince } from '../../platform/changed-since';
import { commandLine, processesIn, treeMembers } from '../../platform/processes';
import { watcherOf } from '../landing/landing';
import type { Work } from '../worktrees/work';
import { isGone, type SavedWorktree, type Worktree } from '../worktrees/worktrees';

const LISTED_LOSSES = 50;

/** What whoever removes an agent has agreed to. */
export interface Consent {
  /** It may be cut short in the middle of its work. */
  mayInterrupt: boolean;
  /** The paths that may be deleted for good. `provided` is only what copying and setup made, unchanged. */
  losses: 'any' | 'provided' | string[];
  /** A teardown that fails stops the removal. */
  needsTeardown: boolean;
  erase?: boolean;
  /** Its files must be this tree: the head of its merged pull request. */
  merged?: string;
}

type Plan = { removed?: Agent };

export const consentOf = (isConfirmed: boolean): Consent => ({
  mayInterrupt: isConfirmed,
  losses: isConfirmed ? 'any' : [],
  needsTeardown: !isConfirmed,
});

/** Removes an agent into an archive, and with the last one in a worktree that too. Nothing goes until all is saved. */
export class Removal {
  private readonly work: Work;
  private readonly start: StartOperation<Consent, Agent>;

  constructor(work: Work) {
    this.work = work;
    this.start = work.operations.define<Consent, Plan, Agent>('remove', {
      doing: 'Removing',
      isBrief: true,
      afterCancel: 'Its files are as they were. It may have been stopped, and its teardown begun.',
      run: (context) => this.run(context),
      describe: ({ name }) => `Removed ${name}.`,
    });
  }

  remove(nameOrId: string, consent: Consent, operationId?: string): Promise<Agent> {
    const { roster, operations, worktrees } = this.work;
    const named = roster.named(nameOrId);
    if (named?.record.mirror) return roster.remove(named);
    return this.start(operationId, nameOrId, async () => {
      const agent = roster.find(nameOrId);
      const { id, name, cwd } = agent.record;
      const other = operations.runningFor(id).find(({ kind }) => kind !== 'remove');
      if (other)
        throw new MusterError(
          'in-use',
          `${name} cannot be removed during ${other.purpose}; wait for that, or cancel it.`,
        );
      // Nobody waits for the answer after a merge, so a refusal must be the operation's outcome.
      if (!consent.merged) await this.requireAllowed(agent, consent);
      // Its setup holds the lease.
      if (agent.status === 'starting' && !consent.merged) await agent.stop();
      const worktree = worktrees.around(cwd);
      return { agentId: id, keys: worktree ? [worktree.path] : [], purpose: `the removal of ${name}`, params: consent };
    });
  }

  /** An agent does not start during its removal. If that goes ahead, it stops the agent, which aborts `signal`. */
  async waitForOutcome({ record }: Supervisor, signal: AbortSignal): Promise<void> {
    const { operations } = this.work;
    const removal = operations.runningFor(record.id).find(({ kind }) => kind === 'remove');
    if (!removal) return;
    await unlessAborted(operations.ended(removal.id), signal).catch(() => {
      throw new MusterError('cancelled', `${record.name} is being removed.`);
    });
  }

  async losses(agent: Supervisor): Promise<CommandResults['worktree.losses']> {
    const worktree = this.goesWith(agent);
    if (worktree) await this.work.moves.follow(worktree.workspaceId);
    if (!worktree || worktree.stage === 'planned' || isGone(worktree))
      return { isArchived: worktree?.last !== undefined, paths: [] };
    const checkout = await this.work.requireCheckout(agent);
    requireUnlocked(checkout);
    const [{ ignored, work }, { snapshot, head }] = await Promise.all([unsavedPaths(checkout.git), checkout.state()]);
    const pointers = head ? await savedAsPointers(checkout.storeGit, head, snapshot.tree) : [];
    const hasStash = existsSync(join(checkout.gitDir, 'MERGE_AUTOSTASH'));
    const unfinished = [
      checkout.isRebasing && 'an unfinished rebase, with any edits that it has stashed',
      hasStash && 'the edits that its merge has stashed',
    ];
    const paths = [
      ...unfinished.filter((loss) => loss !== false),
      ...work,
      ...pointers,
      ...(snapshot.leftOut ?? []),
      ...ignored,
    ];
    return { isArchived: true, paths: [...new Set(paths)] };
  }

  /** All that could refuse a removal, tested before anything is stopped or torn down. */
  async requireAllowed(agent: Supervisor, consent: Consent): Promise<void> {
    const { roster, sources, survey } = this.work;
    const { name } = agent.record;
    if (!consent.mayInterrupt) roster.requireAtRest(agent);
    const worktree = this.goesWith(agent);
    const { paths } = await this.losses(agent);
    if (consent.merged && consent.merged !== (await survey.fresh(agent)).snapshot.tree)
      throw new MusterError('dirty', `${name} has work that the pull request lacks.`);
    if (!worktree) return;
    // Its files are whole, and Muster can read them again once it knows where their repository went.
    if (isGone(worktree) && existsSync(worktree.path) && consent.losses !== 'any') await sources.of(worktree);
    const lost = await this.unconfirmed(worktree, paths, consent);
    if (lost.length > 0)
      throw new MusterError(
        'needs-confirmation',
        `The archive of ${name} cannot hold ${listed(lost, LISTED_LOSSES)}, which would be deleted.`,
      );
    if (!isGone(worktree)) this.requireUnused(agent, worktree);
  }

  private async unconfirmed(
    { path: root, provided }: Worktree,
    paths: string[],
    { losses }: Consent,
  ): Promise<string[]> {
    if (losses === 'any') return [];
    if (losses !== 'provided') return paths.filter((path) => !losses.includes(path));
    const lost: string[] = [];
    for (const path of paths)
      if (!provided?.paths.includes(path) || (await isChangedSince(join(root, path), provided.at + 1))) lost.push(path);
    return lost;
  }

  /** The agent's own processes and jobs do not count, since they end with it. */
  private requireUnused(agent: Supervisor, { path }: Worktree): void {
    const own = agent.lifecycle.runtime?.tree;
    const trees = [
      ...(own ? [agent.provider.kind === 'shell' ? { roots: own.roots } : own] : []),
      ...this.work.jobs.running().flatMap(({ job, tree }) => (job.agentId === agent.record.id ? tree : [])),
    ];
    const inside = processesIn(path);
    const ending = new Set(trees.flatMap((tree) => treeMembers(tree)).map(({ pid }) => pid));
    const [pid] = inside.filter((each) => !ending.has(each) && !/^(\S*git |$)/.test(commandLine(each)));
    if (pid)
      throw new MusterError(
        'in-use',
        `The worktree ${path} is in use by pid ${pid} (${listed([commandLine(pid)])}); end that first.`,
      );
  }

  /** Its worktree, unless another agent is there too. */
  private goesWith(agent: Supervisor): Worktree | undefined {
    const worktree = agent.record.mirror ? undefined : this.work.worktrees.around(agent.record.cwd);
    return worktree && this.work.agentsIn(worktree.path).every((other) => other === agent || other.record.mirror)
      ? worktree
      : undefined;
  }

  private async run(context: OperationContext<Consent, Plan>): Promise<Agent> {
    const { archives, survey } = this.work;
    const removed = context.plan?.removed ?? (await this.leave(context));
    await archives.finishRemoval(context.agentId, removed.cwd, context.params.erase === true);
    await survey.now([]);
    return removed;
  }

  private async leave(context: OperationContext<Consent, Plan>): Promise<Agent> {
    const { roster, jobs, checkpoints, worktrees, archives } = this.work;
    const { agentId: id, params: consent } = context;
    const agent = roster.find(id);
    const { cwd } = agent.record;
    await this.requireAllowed(agent, consent);
    await agent.stop();
    await jobs.stopAll(({ agentId }) => agentId === id);
    await checkpoints.saved(agent);
    const leaving = this.goesWith(agent);
    const last = leaving && (await this.save(agent, leaving, context));
    context.commit({});

    // An agent that came to the worktree meanwhile keeps it.
    const worktree = leaving && this.goesWith(agent);
    const home = worktrees.around(cwd);
    const hasTranscript = agent.provider.kind !== 'shell' && !consent.erase;
    const isOwner = home?.id === id && !consent.erase;
    const isNeeded = worktree ? last !== undefined && (isOwner || archives.agentsOf(worktree).length === 0) : isOwner;
    const archive = hasTranscript || isNeeded ? { id, at: Date.now() } : undefined;
    return roster.remove(agent, {
      archive,
      erase: consent.erase || !archive,
      alongside: (removed) => {
        if (worktree) worktrees.change(worktree, { isArchived: true, isDeleting: true, last });
        context.commit({ removed });
      },
    });
  }

  /** Teardown runs once the files are known to be safe, and they are saved again with whatever it changed. */
  private async save(
    agent: Supervisor,
    worktree: Worktree,
    context: OperationContext<Consent, Plan>,
  ): Promise<SavedWorktree | undefined> {
    const { archives } = this.work;
    if (worktree.stage === 'planned') return worktree.last;
    if (worktree.isRebuilding || !isOwnWorktree(worktree.path, worktree.id)) return archives.saveLost(worktree);
    // It may have written more until it stopped.
    await this.requireAllowed(agent, { ...context.params, mayInterrupt: true });
    const { paths: agreed } = await this.losses(agent);
    const saved = await archives.save(agent, worktree);
    if (worktree.stage !== 'ready' || !(await this.tearDown(agent, context))) return saved;
    this.requireUnused(agent, worktree);
    await this.setAside(agent, worktree, agreed);
    return archives.save(agent, worktree);
  }

  /** What came during the teardown was never shown as a loss, and a refusal now would leave its services down. */
  private async setAside(agent: Supervisor, { path: root }: Worktree, agreed: string[]): Promise<void> {
    const paths = (await this.losses(agent)).paths.filter(
      (path) => !agreed.includes(path) && existsSync(join(root, path)),
    );
    if (paths.length === 0) return;
    const folder = this.work.store.files.pathOf(agent.record.id, `teardown-${Date.now()}`);
    for (const path of paths)
      await cp(join(root, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
    agent.ledger.note(
      `An archive cannot hold ${listed(paths)}, which came during its teardown. A copy is in ${folder}.`,
    );
  }

  /** Whether a teardown ran. */
  private async tearDown(agent: Supervisor, context: OperationContext<Consent, Plan>): Promise<boolean> {
    const { setup, scripts } = this.work;
    try {
      if (!(await setup.read(agent.record.workspaceId)).file?.teardown) return false;
      const job = await scripts.run(agent, 'teardown', await scripts.commandOf(agent, 'teardown'), watcherOf(context));
      if (job.state !== 'passed') throw new JobError('needs-confirmation', job);
    } catch (error) {
      if (context.params.needsTeardown || context.signal.aborted || this.work.isDisposed) throw error;
    }
    return true;
  }
}
