// Refuses a removal that the caller's consent does not cover.
import { MusterError } from '../../../shared/contract/errors';
import { listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import { requireAtRest } from '../../agents/refusals';
import { GH_VARIABLE } from '../../git/github/gh';
import type { Jobs } from '../../jobs/jobs';
import { commandLine, findProcess, processesIn, treeMembers, variableOf } from '../../platform/processes';
import type { WorktreeArchiver } from '../worktrees/archiver';
import { notProvided } from '../worktrees/provided';
import type { WorkingCopy } from '../worktrees/working-copy';
import { isGone, type Worktree } from '../worktrees/worktree';
import { type Consent, unconfirmedPaths } from './consent';

const MAX_LISTED_LOSSES = 50;

/** The reason for which `test` needs a confirmation, if it does. Any other error is thrown. */
export async function reasonsToConfirm(test: () => unknown): Promise<string[]> {
  try {
    await test();
    return [];
  } catch (error) {
    if (error instanceof MusterError && error.code === 'needs-confirmation') return [error.message];
    throw error;
  }
}

/** One confirmation covers all of the reasons, so the refusal names them all. */
export function refuseFor(reasons: string[]): void {
  if (reasons.length > 0) throw new MusterError('needs-confirmation', reasons.join(' '));
}

/** Makes every test that could refuse a removal. It stops nothing and tears nothing down. Returns what the archive cannot hold. */
export async function requireRemovable(
  jobs: Jobs,
  archiver: WorktreeArchiver,
  copy: WorkingCopy,
  consent: Consent,
): Promise<string[]> {
  const { agent, name } = copy;
  archiver.requireReadable(agent.record);
  const reasons = consent.mayInterrupt ? [] : await reasonsToConfirm(() => requireAtRest(agent));
  const worktree = archiver.worktreeToArchive(copy);
  const { paths } = await archiver.losses(copy);
  if (reasons.length === 0 && consent.merged && consent.merged !== (await (await copy.checkout()).snapshot()).tree)
    throw new MusterError('dirty', `${name} has work that the pull request lacks.`);
  // The files are intact, and Muster can read them and run the teardown once the user has located their repository.
  if (worktree && consent.needsTeardown && consent.losses !== 'any' && (await archiver.isCutOff(worktree)))
    reasons.push(
      `The repository ${worktree.source} is gone. If it has moved, locate its workspace first, in the app or with \`muster locate\`. Otherwise the archive gets the files as Muster last saw them, and ${worktree.path} stays.`,
    );
  const lost = worktree ? await uncoveredLosses(worktree, paths, consent) : [];
  // The user confirms this text, so it leaves none out.
  const most = consent.losses === 'provided' ? MAX_LISTED_LOSSES : lost.length;
  if (lost.length > 0)
    reasons.push(`The archive of ${name} cannot hold ${listed(lost, most)}, which would be deleted.`);
  refuseFor(reasons);
  if (worktree && !isGone(worktree)) requireUnused(jobs, agent, worktree);
  return paths;
}

/** Muster runs git and gh in a worktree at any time, to read its status and its pull request. Also true once it has exited. */
function isBackgroundRead(pid: number): boolean {
  const entry = findProcess(pid);
  return !entry || variableOf(entry, GH_VARIABLE) !== undefined || /^(\S*git |$)/.test(commandLine(pid));
}

/** Throws if a process works in the worktree. The agent's own processes and jobs do not count, since they end with it. */
export function requireUnused(jobs: Jobs, { record, processes }: AgentHandle, { path }: Worktree): void {
  const trees = [
    // What a shell has detached keeps running after it, as in any terminal.
    ...(processes ? [record.kind === 'shell' ? { roots: processes.roots } : processes] : []),
    ...jobs.running().flatMap(({ job, tree }) => (job.agentId === record.id ? tree : [])),
  ];
  const inside = processesIn(path);
  const ending = new Set(trees.flatMap((tree) => treeMembers(tree)).map(({ pid }) => pid));
  const [pid] = inside.filter((each) => !ending.has(each) && !isBackgroundRead(each));
  if (pid)
    throw new MusterError(
      'in-use',
      `The worktree ${path} is in use by pid ${pid} (${listed([commandLine(pid)])}); end that process first.`,
    );
}

async function uncoveredLosses({ path, provided }: Worktree, paths: string[], consent: Consent): Promise<string[]> {
  const unconfirmed = unconfirmedPaths(consent, paths);
  const allowsProvided = consent.allowsProvided || consent.losses === 'provided';
  return allowsProvided ? notProvided(path, provided, unconfirmed) : unconfirmed;
}
