import { sameName } from '../../../shared/contract/address';
import type { Archive } from '../../../shared/contract/archives/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { didYouMean } from '../../../shared/util/suggestion';
import type { AgentRecord } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import { parentsOf } from '../../git/checkout';
import { isAncestor, listBranches, resolve, tipOf, treeOf } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { saveCommits } from '../../git/saved-commits';
import { removeWorktree } from '../../git/worktree';
import type { StartOperation } from '../../jobs/operations';
import type { ArchiveMark } from '../../store/store';
import { checkpointsOwner } from '../checkpoints/checkpoint';
import { reviewOwner } from '../review/review-notes';
import { rebuild } from '../worktrees/rebuild';
import type { Work } from '../worktrees/work';
import { isGone, type SavedWorktree, savedObjects, type Worktree } from '../worktrees/worktrees';

type Archived = ArchiveMark & { record: AgentRecord };

export const archiveOwner = ({ id }: Worktree): string => `archives/${id}`;

/** Removed agents, each with its transcript and any worktree that it was in, until they are restored or deleted. */
export class Archives {
  private readonly work: Work;
  private readonly startRestore: StartOperation<object, string>;
  private readonly startRemake: StartOperation<object, string>;

  constructor(work: Work) {
    this.work = work;
    this.startRestore = work.operations.define<object, object, string>('restore', {
      doing: 'Restoring',
      isBrief: true,
      run: ({ agentId, commit }) => this.runRestore(agentId, () => commit({})),
      describe: () => 'Restored from its archive.',
    });
    this.startRemake = work.operations.define<object, object, string>('remake', {
      doing: 'Making its worktree again',
      isBrief: true,
      run: ({ agentId, commit }) => this.runRemake(agentId, () => commit({})),
      describe: () => 'Its worktree was made again.',
    });
  }

  /** Newest first. */
  list(): Archive[] {
    return this.all().map((archived) => this.describe(archived));
  }

  /** The record of an agent on the roster or in an archive. */
  recordOf(nameOrId: string): AgentRecord {
    const { roster, store } = this.work;
    const isNamed = ({ record }: Archived): boolean => sameName(record.name, nameOrId);
    const archived = roster.named(nameOrId)
      ? undefined
      : (store.archivedAgents<AgentRecord>(nameOrId)[0] ?? this.all().find(isNamed));
    return (archived ?? roster.find(nameOrId)).record;
  }

  agentsOf(worktree: Worktree): Archived[] {
    return this.all().filter(({ record }) => this.work.worktrees.holding(record.cwd) === worktree);
  }

  /** Saves all of a worktree that git can hold, and returns it once the store has given it back. */
  async save(agent: Supervisor, worktree: Worktree): Promise<SavedWorktree | undefined> {
    const { checkouts, sources, merges } = this.work;
    const checkout = await this.work.requireCheckout(agent);
    const { git, storeGit } = checkout;
    const state = await checkout.state();
    const { head, merging, snapshot } = state;
    if (!head)
      throw new MusterError(
        'dirty',
        `${agent.record.name} is on a branch with no commit, which an archive cannot hold; commit first.`,
      );
    await merges.keepStaged(worktree, checkout, state);
    const fork = await sources.forkOf(worktree, checkout, parentsOf(state));
    const branchTip = await resolve(git, `refs/heads/${worktree.branch}`);
    const saved = {
      head,
      branchTip,
      merging,
      snapshot,
      base: fork.tree,
      commits: await saveCommits(checkout, parentsOf(state)),
    };
    await checkouts.store.keep(archiveOwner(worktree), storeGit, () => savedObjects(saved));
    await checkouts.store.verify(
      storeGit,
      [snapshot.tree, ...(snapshot.quirks ? [snapshot.quirks] : []), saved.commits],
      await treeOf(git, head),
    );
    return saved;
  }

  /** For a worktree whose folder is gone: its files as they were last seen, with what is left of its commits. */
  async saveLost(worktree: Worktree): Promise<SavedWorktree | undefined> {
    const { last } = worktree;
    if (!last) return undefined;
    const source = await this.work.sources.find(worktree);
    const hasHead = source && !last.commits && (await resolve(source.git, `${last.head}^{commit}`));
    const saved = hasHead ? { ...last, commits: await saveCommits(source, parentsOf(last)) } : last;
    await this.work.checkouts.store.keep(archiveOwner(worktree), source?.storeGit, () => savedObjects(saved));
    return saved;
  }

  /** What is left to do once an agent is off the roster. It can be repeated. */
  async finishRemoval(agentId: string, cwd: string, isErased: boolean): Promise<void> {
    const { jobs, worktrees, store } = this.work;
    jobs.forget(agentId);
    if (isErased || store.archivedAgents(agentId).length === 0) await this.releaseObjects(agentId);
    const worktree = worktrees.holding(cwd);
    if (worktree?.isDeleting) await this.deleteFolder(worktree);
  }

  async deleteFolder(worktree: Worktree): Promise<void> {
    const { checkouts, worktrees, sources, places } = this.work;
    const { id, path } = worktree;
    const source = await sources.find(worktree);
    await removeWorktree(source?.git, path, id);
    checkouts.forget(path);
    if (source)
      await this.work.inBackground(places.inRepository(source, () => this.deleteLandedBranch(source, worktree)));
    await checkouts.store.release(`worktrees/${id}`);
    worktrees.change(worktree, { isDeleting: undefined });
    await this.forgetIfUnclaimed(worktree);
  }

  async restore(idOrName: string, operationId?: string): Promise<Supervisor> {
    const id = await this.startRestore(operationId, idOrName, () => {
      const [{ record }] = this.find(idOrName);
      const worktree = this.work.worktrees.holding(record.cwd);
      this.work.roster.findProvider(record.provider);
      return {
        agentId: record.id,
        keys: worktree ? [worktree.path] : [],
        purpose: `${record.name} to be restored`,
        params: {},
      };
    });
    return this.work.roster.find(id);
  }

  async remake(name: string, operationId?: string): Promise<Supervisor> {
    const { roster, worktrees } = this.work;
    const id = await this.startRemake(operationId, name, () => {
      const { record } = roster.find(name);
      const worktree = worktrees.require(record);
      if (!isGone(worktree)) throw new MusterError('nothing-to-do', `The worktree of ${record.name} is there.`);
      return {
        agentId: record.id,
        keys: [worktree.path],
        purpose: `the worktree of ${record.name} to be made again`,
        params: {},
      };
    });
    return roster.find(id);
  }

  /** Erases the agent. Its worktree's saved files go with the last archive that has them. */
  async delete(idOrName: string): Promise<Archive> {
    const { store, worktrees, leases, operations } = this.work;
    const [archived, ...others] = this.find(idOrName);
    const { id, name, cwd, sessions } = archived.record;
    if (others.length > 0)
      throw new MusterError(
        'invalid',
        `There are ${others.length + 1} archives named ${name}; give the id of one, which \`muster archive\` lists.`,
      );
    const summary = this.describe(archived);
    const worktree = worktrees.holding(cwd);
    const erase = async (): Promise<void> => {
      if (store.archivedAgents(id).length === 0 || operations.runningFor(id).length > 0)
        throw new MusterError('not-found', `${name} is no longer in an archive.`);
      operations.dismiss(id);
      store.removeAgent(
        id,
        sessions.map((session) => session.id),
      );
      this.work.publish({ type: 'agent-removed', agentId: id, isErased: true });
      await this.releaseObjects(id);
      if (worktree) await this.forgetIfUnclaimed(worktree);
    };
    await leases.hold(worktree?.isArchived ? [worktree.path] : [], `the deletion of ${name}`, erase);
    return summary;
  }

  private all(): Archived[] {
    return this.work.store.archivedAgents<AgentRecord>();
  }

  private describe({ id, at, record }: Archived): Archive {
    const { state, text } = this.work.operations.describe(record.id) ?? {};
    const { branch = '' } = this.work.worktrees.holding(record.cwd) ?? {};
    return {
      id,
      name: record.name,
      workspaceId: record.workspaceId,
      branch,
      at,
      problem: state === 'failed' ? text : undefined,
    };
  }

  /** The newest first. */
  private find(idOrName: string): [Archived, ...Archived[]] {
    const all = this.all();
    const [found, ...others] = all.filter(
      ({ id, record }) => [id, record.id].includes(idOrName) || sameName(record.name, idOrName),
    );
    if (found) return [found, ...others];
    const names = all.map(({ record }) => record.name);
    throw new MusterError('not-found', `There is no archive named ${idOrName}${didYouMean(idOrName, names)}`);
  }

  private async releaseObjects(agentId: string): Promise<void> {
    for (const owner of [checkpointsOwner(agentId), reviewOwner(agentId)])
      await this.work.checkouts.store.release(owner);
  }

  private async forgetIfUnclaimed(worktree: Worktree): Promise<void> {
    if (!worktree.isArchived || this.agentsOf(worktree).length > 0) return;
    // A restore that failed half-way has left a folder.
    if (worktree.isRebuilding)
      await removeWorktree((await this.work.sources.find(worktree))?.git, worktree.path, worktree.id);
    this.work.worktrees.remove(worktree);
    await this.work.checkouts.store.release(archiveOwner(worktree));
  }

  /** A branch of Muster's own goes once the base has all of it, unless another worktree is to land on it. */
  private async deleteLandedBranch({ git }: Repository, worktree: Worktree): Promise<void> {
    const [[own], base] = await Promise.all([
      listBranches(git, worktree.branch),
      this.work.sources.findBase(worktree, git),
    ]);
    if (
      worktree.isOwnBranch &&
      own?.local &&
      !own.checkout &&
      !this.work.worktrees.all().some((other) => other.base === worktree.branch && other.source === worktree.source) &&
      base &&
      (await isAncestor(git, own.local, await tipOf(git, base)))
    )
      await git.run(['branch', '--quiet', '-D', '--', worktree.branch]);
  }

  private async runRestore(id: string, beginWriting: () => void): Promise<string> {
    const { store, worktrees, roster, survey, moves, sources, checkouts } = this.work;
    const stored = (): AgentRecord | undefined => store.archivedAgents<AgentRecord>(id)[0]?.record;
    const { cwd = '', name = '' } = stored() ?? {};
    const worktree = worktrees.holding(cwd);
    beginWriting();
    const needsFolder = worktree?.isArchived && isGone(worktree);
    if (needsFolder && !(await sources.find(worktree))) await moves.rehome(worktree);
    const notes = needsFolder ? await rebuild(this.work, worktree, name) : [];
    const record = stored();
    // The last host got as far as this.
    if (!record) return id;
    const agent = store.db.transaction(() => {
      if (worktree?.isArchived)
        worktrees.change(worktree, { isArchived: undefined, isRebuilding: undefined, isDeleting: undefined });
      return roster.readmit(record);
    });
    for (const note of ['Restored from its archive.', ...notes]) agent.ledger.note(note);
    await survey.now([agent]);
    // The archive's objects go only once the worktree's own ref holds the files.
    if (worktree && survey.siteOf(agent)) {
      const { storeGit } = await this.work.requireCheckout(agent);
      await checkouts.store.keep(`worktrees/${worktree.id}`, storeGit, () => savedObjects(worktree.last));
      await checkouts.store.release(archiveOwner(worktree));
    }
    return id;
  }

  private async runRemake(id: string, beginWriting: () => void): Promise<string> {
    const { roster, worktrees, jobs, survey } = this.work;
    const agent = roster.find(id);
    const worktree = worktrees.require(agent.record);
    if (!isGone(worktree)) return id;
    beginWriting();
    const agents = this.work.agentsIn(worktree.path).filter(({ record }) => !record.mirror);
    // Their processes are still in the folder that was deleted.
    await Promise.all(agents.map((each) => each.stop()));
    await jobs.stopAll(({ agentId }) => agents.some(({ record }) => record.id === agentId));
    const notes = await rebuild(this.work, worktree, agent.record.name);
    worktrees.change(worktree, { isRebuilding: undefined });
    for (const each of agents) each.ledger.commit((record) => delete record.problem);
    this.work.report(
      agent,
      ['The worktree was made again, with the files as they were last saved.', ...notes].join(' '),
    );
    await survey.now(agents);
    return id;
  }
}
