import { constants, existsSync } from 'node:fs';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { pushArguments, requirePushable } from '../../git/github/publish';
import type { PushTarget } from '../../git/github/push-target';
import { JobError, type Jobs } from '../../jobs/jobs';
import type { JobWatcher } from '../../jobs/watcher';
import { mayAccess } from '../../platform/real-paths';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopy } from '../worktrees/working-copy';
import type { CheckSession } from './check-worktree';
import type { CheckWorktrees } from './check-worktrees';

const MESSAGE_HOOKS = ['prepare-commit-msg', 'commit-msg'];
/** Where hook runners such as lint-staged and pre-commit are usually installed. */
const TOOL_FOLDERS = ['node_modules', '.venv'];

/** A commit that Muster is about to make. `heads` are its parents. */
interface CommitDraft extends CheckoutTarget {
  message: string;
}

type RunHook = (name: string, ...args: string[]) => Promise<void>;

interface Deps {
  jobs: Jobs;
  setup: SetupConfig;
  checkWorktrees: CheckWorktrees;
}

/**
 * Runs the user's git hooks for the commits that Muster makes. They come from the user's checkout and run in the check
 * worktree, so a hook that rewrites files or refuses leaves the agent's files as they were. They have its sandbox too,
 * because the linters and tests that they start load the agent's code.
 */
export class GitHooks {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** Returns the draft as the hooks leave it. Without `needsMessage`, the message hooks run only if the tree changes. */
  commit(copy: WorkingCopy, draft: CommitDraft, watcher: JobWatcher, needsMessage: boolean): Promise<CommitDraft> {
    const names = ['pre-commit', ...(needsMessage ? MESSAGE_HOOKS : [])];
    return this.withHooks(copy, draft, names, watcher, async (session, runHook) => {
      await runHook('pre-commit');
      const tree = await session.checkout.stagedTree();
      const message =
        needsMessage || tree !== draft.tree
          ? await runMessageHooks(session, runHook, draft.message, 'message')
          : draft.message;
      return { ...draft, tree, message };
    });
  }

  /** Returns the message for a merge commit. If a hook refuses the draft's message, `fallback` is tried. */
  async merge(copy: WorkingCopy, draft: CommitDraft, watcher: JobWatcher, fallback: string): Promise<string> {
    const names = ['pre-merge-commit', ...MESSAGE_HOOKS];
    const accepted = await this.withHooks(copy, draft, names, watcher, async (session, runHook) => {
      await runHook('pre-merge-commit');
      const message = await runMessageHooks(session, runHook, draft.message, 'merge').catch((error: unknown) => {
        if (!(error instanceof JobError) || fallback === draft.message) throw error;
        return runMessageHooks(session, runHook, fallback, 'message');
      });
      return { ...draft, message };
    });
    return accepted.message;
  }

  /**
   * Runs pre-push in the agent's folder, through a dry run of the push. That needs the user's credentials, so it has no
   * sandbox. Returns false if there is no such hook.
   */
  async push(copy: WorkingCopy, target: PushTarget, watcher: JobWatcher): Promise<boolean> {
    const { jobs, setup } = this.deps;
    const { id: agentId, cwd, workspaceId } = copy.agent.record;
    const folder = await (await copy.repository()).hooksFolder();
    if (!mayAccess(join(folder, 'pre-push'), constants.X_OK)) return false;
    const { git, root } = await copy.checkout();
    const argv = ['git', '-c', `core.hooksPath=${folder}`, ...(await pushArguments(git, target, '--dry-run'))];
    const { timeoutMs: limitMs } = (await setup.read(workspaceId)).file ?? {};
    const { envSource, variables: own } = copy.environmentIn(cwd);
    const variables = { ...own, GIT_TERMINAL_PROMPT: '0' };
    const job = await jobs.run(
      { kind: 'hook', command: 'pre-push', argv, agentId, cwd: root, envSource, variables, limitMs },
      watcher,
    );
    if (job.state === 'passed') return true;
    if (job.state === 'failed') await requirePushable(git, target);
    throw new JobError('hook-refused', job, 'Its work is committed, and nothing was pushed. ');
  }

  /** If the user has none of the hooks in `names`, this returns the draft unchanged. */
  private async withHooks(
    copy: WorkingCopy,
    draft: CommitDraft,
    names: string[],
    watcher: JobWatcher,
    work: (session: CheckSession, runHook: RunHook) => Promise<CommitDraft>,
  ): Promise<CommitDraft> {
    const { setup, checkWorktrees } = this.deps;
    const folder = await (await copy.repository()).hooksFolder();
    const has = (name: string): boolean => mayAccess(join(folder, name), constants.X_OK);
    if (!names.some(has)) return draft;
    const file = await setup.confirmed(copy.agent.record.workspaceId);
    return checkWorktrees.use(copy, file, draft, watcher, async (session) => {
      const { checkout, run } = session;
      if (!file.setup) await linkUserTools(session);
      return work(session, async (name, ...args) => {
        if (!has(name)) return;
        const argv = ['git', '-c', `core.hooksPath=${folder}`, 'hook', 'run', name, '--', ...args];
        const variables = { GIT_INDEX_FILE: join(checkout.gitDir, 'index'), GIT_EDITOR: ':' };
        const job = await run({ kind: 'hook', command: name, argv, cwd: checkout.root, variables, readable: [folder] });
        if (job.state !== 'passed') throw new JobError('hook-refused', job, 'Nothing was committed. ');
      });
    });
  }
}

/** With no setup command to install them, the hooks get the tools that they would find in the user's own folder. */
async function linkUserTools({ checkout, source, folder }: CheckSession): Promise<void> {
  const all = new Set(TOOL_FOLDERS.flatMap((name) => [name, relative(checkout.root, join(folder, name))]));
  const names = [...all].filter(
    (name) => existsSync(join(source.userFolder, name)) && !existsSync(join(checkout.root, name)),
  );
  for (const name of names) await symlink(join(source.userFolder, name), join(checkout.root, name));
  await checkout.ignore(names);
}

async function runMessageHooks(
  { checkout }: CheckSession,
  runHook: RunHook,
  message: string,
  origin: 'message' | 'merge',
): Promise<string> {
  const path = join(checkout.gitDir, origin === 'merge' ? 'MERGE_MSG' : 'COMMIT_EDITMSG');
  await writeFile(path, `${message.trim()}\n`);
  await runHook('prepare-commit-msg', path, origin);
  await runHook('commit-msg', path);
  const accepted = (await readFile(path, 'utf8')).trim();
  if (!accepted) throw new MusterError('hook-refused', 'A hook left the commit message empty. Nothing was committed.');
  return accepted;
}
