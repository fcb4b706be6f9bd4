import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { sameName } from '../../shared/address';
import type { Agent } from '../../shared/agent';
import { MusterError } from '../../shared/errors';
import { orMeant } from '../../shared/suggestion';
import { listed } from '../../shared/text';
import type { Archive } from '../../shared/work';
import type { WorkResults } from '../../shared/work-commands';
import { isBystander } from '../agents/record';
import type { Supervisor } from '../agents/supervisor';
import { commandLine, processesIn } from '../platform/processes';
import { treeOf } from '../workspaces/git/commits';
import { isAncestor, listBranches, release, resolve, tipOf } from '../workspaces/git/refs';
import { restore } from '../workspaces/git/restore';
import type { Git } from '../workspaces/git/run';
import { unsavedPaths } from '../workspaces/git/unsaved';
import { forgetWorktree, isOwnWorktree, removeWorktree, requireUnlocked } from '../workspaces/git/worktree';
import { ownBranchName } from './plan';
import { scriptFailureText } from './scripts';
import type { Work } from './work';
import { isGone, type Worktree } from './worktrees';

const LISTED_LOSSES = 50;

const summaryOf = ({ id, workspaceId, branch, archive }: Worktree): Archive[] =>
  archive ? [{ id, workspaceId, branch, name: archive.agent.name, at: archive.at }] : [];

/** Removes agents, and with the last one in a worktree that too, after saving all of it that git can hold. */
export class Archives {
  private readonly work: Work;
  private readonly leaving = new Map<Supervisor, Promise<Agent>>();

  constructor(work: Work) {
    this.work = work;
  }

  list(): Archive[] {
    return this.work.worktrees
      .all()
      .flatMap(summaryOf)
      .sort((a, b) => b.at - a.at);
  }

  agentsIn(worktree: Worktree): Supervisor[] {
    return this.work.roster
      .all()
      .filter(({ record }) => !isBystander(record) && this.work.worktrees.around(record.cwd) === worktree);
  }

  requireNoneIn(workspaceId: string): void {
    const names = this.list().flatMap((archive) => (archive.workspaceId === workspaceId ? archive.name : []));
    if (names.length > 0)
      throw new MusterError(
        'invalid',
        `That workspace still has archived work; first restore or delete ${listed(names)}.`,
      );
  }

  requireStaying({ record }: Supervisor): void {
    const worktree = this.work.worktrees.around(record.cwd);
    if (worktree && this.leaving.keys().some((agent) => this.goesWith(agent) === worktree || agent.record === record))
      throw new MusterError('in-use', `${record.name} cannot start while its worktree is being archived.`);
  }

  async losses(agent: Supervisor): Promise<WorkResults['worktree.losses']> {
    const worktree = this.goesWith(agent);
    if (!worktree || !isOwnWorktree(worktree.path, worktree.id) || worktree.stage === 'planned')
      return { isArchived: worktree?.last !== undefined, paths: [] };
    const checkout = await this.work.requireCheckout(agent);
    requireUnlocked(checkout);
    const [{ ignored, work }, { leftOut = [] }] = await Promise.all([unsavedPaths(checkout.git), checkout.snapshot()]);
    return { isArchived: true, paths: [...new Set([...work, ...leftOut, ...ignored])] };
  }

  async requireNoLoss(agent: Supervisor): Promise<void> {
    this.work.roster.requireAtRest(agent);
    const { paths } = await this.losses(agent);
    if (paths.length > 0)
      throw new MusterError(
        'needs-confirmation',
        `The archive of ${agent.record.name} cannot hold ${listed(paths, LISTED_LOSSES)}, which would be deleted.`,
      );
  }

  async remove(agent: Supervisor, isConfirmed: boolean, needsTeardown = !isConfirmed): Promise<Agent> {
    if (this.work.landing.stateOf(agent))
      throw new MusterError('in-use', `${agent.record.name} is landing; wait for that, or cancel it.`);
    if (!isConfirmed && !this.leaving.has(agent)) await this.requireNoLoss(agent);
    // Two that leave one worktree at once must not each count on the other to stay.
    const before = Promise.allSettled(
      this.leaving
        .entries()
        .flatMap(([other, removal]) => (this.work.survey.neighbours(agent).includes(other) ? [removal] : [])),
    );
    const removal =
      this.leaving.get(agent) ??
      before.then(() => this.leave(agent, needsTeardown)).finally(() => this.leaving.delete(agent));
    this.leaving.set(agent, removal);
    return removal;
  }

  /** Goes on where the last host died after it had saved an archive. */
  async finishRemovals(): Promise<void> {
    const { worktrees, roster, checkouts } = this.work;
    for (const { archive, source, path, id } of worktrees.all()) {
      const agent = roster.all().find(({ record }) => record.id === archive?.agent.id);
      if (!agent) continue;
      await this.work.inBackground(removeWorktree(await checkouts.git(source), path, id));
      await roster.remove(agent);
      await this.releaseRefs(source, agent.record.id);
    }
  }

  async tearDown(agent: Supervisor, worktree: Worktree): Promise<void> {
    const { setup, scripts, places } = this.work;
    if (!(await setup.read(worktree.workspaceId)).file?.teardown) return;
    const { teardown: command = '' } = await setup.confirmed(worktree.workspaceId);
    const ran = await scripts.run(agent, { script: 'teardown', command, cwd: places.folderIn(worktree) });
    if (!ran.hasPassed) throw new MusterError('needs-confirmation', scriptFailureText('teardown', ran));
  }

  async remake(agent: Supervisor): Promise<Supervisor> {
    const worktree = this.work.branches.requireWorktree(agent);
    if (!isGone(worktree)) throw new MusterError('nothing-to-do', `The worktree of ${agent.record.name} is there.`);
    const agents = this.agentsIn(worktree);
    // Their processes are still in the folder that was deleted.
    for (const each of agents) await Promise.all([each.stop(), this.work.scripts.clear(each)]);
    await this.rebuild(worktree, agent.record.name);
    for (const each of agents) each.ledger.commit((record) => delete record.problem);
    this.work.report(agent, 'The worktree was made again, with the files as they were last saved.');
    await this.work.survey.now(agents);
    return agent;
  }

  async restore(idOrName: string): Promise<Supervisor> {
    const { worktrees, roster, store, survey } = this.work;
    const worktree = this.find(idOrName);
    const record = worktree.archive?.agent;
    if (!record) throw new MusterError('not-found', 'That archive has been restored.');
    roster.findProvider(record.provider);
    if (!isOwnWorktree(worktree.path, worktree.id)) await this.rebuild(worktree, record.name);
    if (!worktree.archive) return roster.find(record.id);
    const agent = store.db.transaction(() => {
      worktrees.change(worktree, { archive: undefined });
      return roster.readmit(record);
    });
    agent.ledger.note(
      'Restored from the archive. The agent remembers its session, and the earlier transcript is not shown.',
    );
    await survey.now([agent]);
    return agent;
  }

  async delete(idOrName: string): Promise<Archive> {
    const worktree = this.find(idOrName);
    const [summary] = summaryOf(worktree);
    await this.releaseRefs(worktree.source, `worktree-${worktree.id}`);
    this.work.worktrees.remove(worktree);
    return summary as Archive;
  }

  private find(idOrName: string): Worktree {
    const wanted = this.list().find(({ id, name }) => id === idOrName || sameName(name, idOrName));
    const worktree = this.work.worktrees.all().find(({ id }) => id === wanted?.id);
    if (worktree) return worktree;
    const names = this.list().map(({ name }) => name);
    throw new MusterError('not-found', `There is no archive named ${idOrName}${orMeant(idOrName, names)}`);
  }

  /** Its worktree, unless another agent is there too. */
  private goesWith(agent: Supervisor): Worktree | undefined {
    const worktree = isBystander(agent.record) ? undefined : this.work.worktrees.around(agent.record.cwd);
    return worktree && this.agentsIn(worktree).every((other) => other === agent) ? worktree : undefined;
  }

  private async leave(agent: Supervisor, needsTeardown: boolean): Promise<Agent> {
    const { roster, scripts, checkpoints, worktrees, survey } = this.work;
    const { id, cwd, script } = agent.record;
    await agent.stop();
    await scripts.clear(agent);
    await checkpoints.saved(agent);
    const repository = worktrees.around(cwd)?.source ?? cwd;
    const hasRefs = !script && checkpoints.history(agent).idle !== undefined;
    const worktree = this.goesWith(agent);
    if (worktree) await this.archive(agent, worktree, needsTeardown);
    const removed = await roster.remove(agent);
    await checkpoints.saved(agent);
    if (hasRefs) await this.releaseRefs(repository, id);
    await survey.now([]);
    return removed;
  }

  private async archive(agent: Supervisor, worktree: Worktree, needsTeardown: boolean): Promise<void> {
    const { worktrees, checkouts, survey, scripts, branches } = this.work;
    const { id, path, source, stage } = worktree;
    const git = await checkouts.git(source);
    if (stage !== 'planned' && isOwnWorktree(path, id)) {
      const checkout = await this.work.requireCheckout(agent);
      requireUnlocked(checkout);
      const remember = async (): Promise<void> =>
        survey.remember(worktree, {
          checkout,
          snapshot: await checkout.snapshot(),
          head: await resolve(checkout.git, 'HEAD'),
        });
      // No snapshot holds an unfinished merge, so one that has been resolved is committed.
      if ((await checkout.mergeHeads()).length > 0)
        await branches.seal(agent).then(
          (sealed) => branches.adopt(sealed),
          () => {},
        );
      await remember();
      if (stage === 'ready')
        await this.tearDown(agent, worktree).catch((error: unknown) => {
          if (needsTeardown) throw error;
        });
      await scripts.clear(agent);
      await survey.now([]);
      const [pid] = processesIn(path).filter((each) => !/^\S*git /.test(commandLine(each)));
      if (pid)
        throw new MusterError(
          'in-use',
          `The worktree ${path} is in use by pid ${pid} (${listed([commandLine(pid)])}); end that first.`,
        );
      await remember();
    }
    if (worktree.last)
      worktrees.change(worktree, { archive: { at: Date.now(), agent: structuredClone(agent.record) } });
    else worktrees.remove(worktree);
    try {
      await removeWorktree(git, path, id);
    } catch (error) {
      worktrees.change(worktree, { archive: undefined });
      throw error;
    }
    checkouts.forget(path);
    // The repository itself may be gone.
    await this.work.inBackground(tidy(git, worktree));
  }

  private async rebuild(worktree: Worktree, name: string): Promise<void> {
    const { checkouts, places, worktrees } = this.work;
    const { path, last } = worktree;
    if ((await readdir(path).catch(() => [])).length > 0)
      throw new MusterError('in-use', `${path} holds files and is no worktree of Muster's; move it away first.`);
    const git = await checkouts.git(worktree.source);
    if (!existsSync(path)) await forgetWorktree(git, path);
    const all = await listBranches(git);
    const own = all.find((branch) => branch.name === worktree.branch && branch.local);
    const isUsable = own?.local && !own.checkout && (!last || (await isAncestor(git, last.head, own.local)));
    if (!isUsable) {
      const branch = own
        ? ownBranchName(
            name,
            all.map((each) => each.name),
          )
        : worktree.branch;
      await git.run(['branch', '--no-track', '--', branch, last?.head ?? own?.local ?? worktree.base ?? 'HEAD']);
      worktrees.change(worktree, { branch, isOwnBranch: worktree.isOwnBranch || own !== undefined });
    }
    await places.make(worktree, worktree.branch);
    const checkout = await checkouts.find(path);
    if (!last || !checkout) return;
    const from = { tree: await treeOf(git, last.head) };
    await checkout.inTurn(() => restore(checkout, { from, to: last.snapshot, force: true }));
  }

  private async releaseRefs(folder: string, owner: string): Promise<void> {
    await this.work.inBackground(release(await this.work.checkouts.git(folder), owner));
  }
}

/** A branch of Muster's own goes once the base has all of it. */
async function tidy(git: Git, { path, branch, base, isOwnBranch }: Worktree): Promise<void> {
  if (!existsSync(path)) await forgetWorktree(git, path);
  const [[own], [landedOn] = []] = await Promise.all([
    listBranches(git, branch),
    base ? listBranches(git, base) : undefined,
  ]);
  if (
    isOwnBranch &&
    own?.local &&
    !own.checkout &&
    landedOn &&
    (await isAncestor(git, own.local, await tipOf(git, landedOn)))
  )
    await git.run(['branch', '--quiet', '-D', '--', branch]);
}
