// Moves an agent's work from one machine's repository to another's.
import { startSchema } from '../../../shared/contract/agents/inputs';
import { MusterError } from '../../../shared/contract/errors';
import type { Packed } from '../../../shared/contract/mesh/schemas';
import { withSuffix } from '../../agents/names';
import type { Supervisor } from '../../agents/supervisor';
import { forkPoint, listBranches, resolve } from '../../git/refs';
import type { Git } from '../../git/run';
import { commandProvider } from '../../providers/registry';
import { commitMessage } from '../landing/commit-messages';
import type { Work } from '../worktrees/work';
import { slugOf } from '../worktrees/worktrees';

/** As base64 it must fit in one reply. */
const MAX_PACK_BYTES = 23_000_000;
const KNOWN_COMMITS = 1000;

/** The commit is only in the store. The user's hooks see the work where it lands. */
async function tipOfWork(work: Work, agent: Supervisor): Promise<{ git: Git; tip: string; leftOut: string[] }> {
  const { commits, merges, worktrees } = work;
  const pending = await commits.read(agent);
  commits.requireNoSubmoduleChanges(agent, pending);
  if (worktrees.around(agent.record.cwd)) await merges.requireResolved(agent, pending);
  const tip = await commits.make(pending, pending.tree, commitMessage(work, agent, 'committedSeq'));
  return { git: pending.checkout.storeGit, tip, leftOut: pending.leftOut };
}

/** No file and no ref changes. */
export async function packWork(work: Work, agent: Supervisor, known: string[]): Promise<Packed> {
  const { git, tip, leftOut } = await tipOfWork(work, agent);
  const found = await git.text(['cat-file', '--batch-check'], { input: known.map((id) => `${id}\n`).join('') });
  const shared = found.split('\n').flatMap((line) => /^(\w+) commit /.exec(line)?.[1] ?? []);
  if (shared.length === 0)
    throw new MusterError(
      'unsupported',
      `That repository shares no recent commit with the one of ${agent.record.name}.`,
    );
  const input = [tip, ...shared.map((id) => `^${id}`), ''].join('\n');
  const options = { input, encoding: 'latin1', maxBytes: MAX_PACK_BYTES } as const;
  const { stdout } = await git.run(['pack-objects', '--revs', '--stdout', '--quiet'], options);
  const { base } = work.worktrees.around(agent.record.cwd) ?? {};
  return { commit: tip, base, pack: Buffer.from(stdout, 'latin1').toString('base64'), leftOut };
}

interface Bringing {
  /** Of the shell, and so of its branch. */
  name: string;
  id: string | undefined;
  cwd: string;
  fetch(known: string[]): Promise<Packed>;
}

/** Gives the work a branch and a worktree here, with a shell in it to review and land it by. */
export async function bringWork(work: Work, { name, id, cwd, fetch }: Bringing): Promise<[Supervisor, Packed]> {
  const { source } = await work.places.plan(cwd, {});
  const git = await work.checkouts.git(source);
  const recent = await git.text(['rev-list', `--max-count=${KNOWN_COMMITS}`, 'HEAD', '--branches', '--remotes']);
  const packed = await fetch(recent.split('\n'));
  const input = Buffer.from(packed.pack, 'base64').toString('latin1');
  // `--strict` refuses a broken object, and one that refers to what is not there.
  await git.run(['index-pack', '--stdin', '--strict'], { input, encoding: 'latin1' });
  const tip = await resolve(git, `${packed.commit}^{commit}`);
  if (!tip || !(await forkPoint(git, 'HEAD', tip)))
    throw new MusterError('unsupported', `That work shares no history with ${source}.`);

  const branches = (await listBranches(git)).map((branch) => branch.name);
  const branch = withSuffix(slugOf(name), branches);
  await git.run(['branch', '--no-track', '--', branch, tip]);
  const worktree = { branch, base: branches.find((own) => own === packed.base) };
  const start = startSchema.parse({ id, name, provider: commandProvider.info.id, cwd, worktree });
  const shell = await work.places.add(start, { isNameLoose: true });
  await shell.wake();
  return [shell, packed];
}
