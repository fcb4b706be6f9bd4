import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { requireAtRest } from '../../agents/refusals';
import { savedAsPointers, unsavedPaths } from '../../git/unsaved';
import { requireUnlocked } from '../../git/worktree';
import type { Jobs } from '../../jobs/jobs';
import { isChangedSince } from '../../platform/changed-since';
import { commandLine, processesIn, treeMembers } from '../../platform/processes';
import type { GitStatusTracker } from '../git-status/tracker';
import type { AgentFolders } from '../worktrees/agent-folders';
import type { WorkspaceRelocator } from '../worktrees/relocator';
import type { SourceRepositories } from '../worktrees/repositories';
import { isGone, type Worktree } from '../worktrees/worktree';
import type { Worktrees } from '../worktrees/worktrees';
import type { Consent } from './consent';

const MAX_LISTED_LOSSES = 50;

interface Deps {
  agents: Agents;
  jobs: Jobs;
  worktrees: Worktrees;
  folders: AgentFolders;
  repositories: SourceRepositories;
  relocator: WorkspaceRelocator;
  gitStatus: GitStatusTracker;
}

/** Works out what a removal would lose, and refuses one that the caller's consent does not cover. */
export class RemovalGuard {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** The agent's worktree, unless another agent works there too. One whose record cannot be read counts. */
  worktreeToArchive(agent: AgentHandle): Worktree | undefined {
    const { agents, worktrees, folders } = this.deps;
    const worktree = agent.record.kind === 'mirror' ? undefined : worktrees.of(agent);
    if (!worktree || worktrees.possibleAgentIds(worktree).some((id) => agents.isUnreadable(id))) return undefined;
    return folders.agentsIn(worktree.path).every((other) => other === agent || other.record.kind === 'mirror')
      ? worktree
      : undefined;
  }

  /** What an archive cannot hold. */
  async losses(agent: AgentHandle): Promise<CommandResults['worktree.losses']> {
    const worktree = this.worktreeToArchive(agent);
    if (worktree) await this.deps.relocator.followIfMoved(worktree.workspaceId);
    if (!worktree || worktree.stage === 'planned' || isGone(worktree))
      return { isArchived: worktree?.last !== undefined, paths: [] };
    const checkout = await this.deps.folders.requireCheckout(agent);
    requireUnlocked(checkout);
    const [{ ignored, work }, { snapshot, head }] = await Promise.all([unsavedPaths(checkout.git), checkout.state()]);
    const pointers = head ? await savedAsPointers(checkout.storeGit, head, snapshot.tree) : [];
    const unfinished = [
      checkout.isRebasing && 'an unfinished rebase, with any edits that it has stashed',
      existsSync(join(checkout.gitDir, 'MERGE_AUTOSTASH')) && 'the edits that its merge has stashed',
    ].filter((loss) => loss !== false);
    return {
      isArchived: true,
      paths: [...new Set([...unfinished, ...work, ...pointers, ...(snapshot.leftOut ?? []), ...ignored])],
    };
  }

  /** Makes every test that could refuse a removal. It stops nothing and tears nothing down. */
  async check(agent: AgentHandle, consent: Consent): Promise<void> {
    const { worktrees, repositories, gitStatus } = this.deps;
    const { name } = agent.record;
    worktrees.requireReadable(agent.record);
    if (!consent.mayInterrupt) requireAtRest(agent);
    const worktree = this.worktreeToArchive(agent);
    const { paths } = await this.losses(agent);
    if (consent.merged && consent.merged !== (await gitStatus.read(agent)).snapshot.tree)
      throw new MusterError('dirty', `${name} has work that the pull request lacks.`);
    if (!worktree) return;
    // The files are intact, and Muster can read them again once the user has located their repository.
    if (isGone(worktree) && existsSync(worktree.path) && consent.losses !== 'any') await repositories.require(worktree);
    const lost = await unconfirmedLosses(worktree, paths, consent);
    if (lost.length > 0)
      throw new MusterError(
        'needs-confirmation',
        `The archive of ${name} cannot hold ${listed(lost, MAX_LISTED_LOSSES)}, which would be deleted.`,
      );
    if (!isGone(worktree)) this.requireUnused(agent, worktree);
  }

  /** Throws if a process works in the worktree. The agent's own processes and jobs do not count, since they end with it. */
  requireUnused({ record, processes }: AgentHandle, { path }: Worktree): void {
    const trees = [
      // What a shell has detached keeps running after it, as in any terminal.
      ...(processes ? [record.kind === 'shell' ? { roots: processes.roots } : processes] : []),
      ...this.deps.jobs.running().flatMap(({ job, tree }) => (job.agentId === record.id ? tree : [])),
    ];
    const inside = processesIn(path);
    const ending = new Set(trees.flatMap((tree) => treeMembers(tree)).map(({ pid }) => pid));
    const [pid] = inside.filter((each) => !ending.has(each) && !/^(\S*git |$)/.test(commandLine(each)));
    if (pid)
      throw new MusterError(
        'in-use',
        `The worktree ${path} is in use by pid ${pid} (${listed([commandLine(pid)])}); end that process first.`,
      );
  }
}

async function unconfirmedLosses(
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
