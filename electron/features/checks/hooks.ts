import { accessSync, constants, existsSync } from 'node:fs';
import { readFile, symlink, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { MusterError } from '../../../shared/contract/errors';
import type { Supervisor } from '../../agents/supervisor';
import type { CheckoutTarget } from '../../git/clean-checkout';
import { pushArguments, requirePushable } from '../../git/github/publish';
import type { PushTarget } from '../../git/github/push-target';
import { JobError } from '../../jobs/jobs';
import type { Work } from '../worktrees/work';
import type { Lent, Watcher } from './check-worktrees';

const MESSAGE_HOOKS = ['prepare-commit-msg', 'commit-msg'];
/** Where hook runners such as lint-staged and pre-commit are usually installed. */
const TOOL_FOLDERS = ['node_modules', '.venv'];

/** A commit that Muster is about to make. `heads` are its parents. */
export interface Draft extends CheckoutTarget {
  message: string;
}

type RunHook = (name: string, ...args: string[]) => Promise<void>;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Runs the user's git hooks for the commits that Muster makes. They come from the user's checkout and run in the check
 * worktree, so one that rewrites files or refuses leaves the agent's as they were.
 */
export class Hooks {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  /** Returns the tree and the message as the hooks leave them. Without `needsMessage`, none is made unless the tree changes. */
  commit(agent: Supervisor, draft: Draft, watcher: Watcher, needsMessage = true): Promise<Draft> {
    const names = ['pre-commit', ...(needsMessage ? MESSAGE_HOOKS : [])];
    return this.withHooks(agent, draft, names, watcher, async (lent, runHook) => {
      await runHook('pre-commit');
      const tree = await lent.checkout.stagedTree();
      const message =
        needsMessage || tree !== draft.tree ? await vetMessage(lent, runHook, draft.message, 'message') : draft.message;
      return { ...draft, tree, message };
    });
  }

  /** Returns the message for a merge commit. If a hook refuses the usual one, `otherwise` is tried. */
  async merge(agent: Supervisor, draft: Draft, watcher: Watcher, otherwise: string): Promise<string> {
    const vetted = await this.withHooks(
      agent,
      draft,
      ['pre-merge-commit', ...MESSAGE_HOOKS],
      watcher,
      async (lent, runHook) => {
        await runHook('pre-merge-commit');
        const message = await vetMessage(lent, runHook, draft.message, 'merge').catch((error: unknown) => {
          if (!(error instanceof JobError) || otherwise === draft.message) throw error;
          return vetMessage(lent, runHook, otherwise, 'message');
        });
        return { ...draft, message };
      },
    );
    return vetted.message;
  }

  /** Runs pre-push in the agent's folder, by a dry run of the push. False if there is no such hook. */
  async push(agent: Supervisor, target: PushTarget, { signal, onJob }: Watcher): Promise<boolean> {
    const { jobs, sources, setup } = this.work;
    const { id: agentId, cwd, workspaceId } = agent.record;
    const folder = await (await sources.ofAgent(agent)).hooksFolder();
    if (!isExecutable(join(folder, 'pre-push'))) return false;
    const { git, root } = await this.work.requireCheckout(agent);
    const argv = ['git', '-c', `core.hooksPath=${folder}`, ...(await pushArguments(git, target, '--dry-run'))];
    const variables = { ...this.work.variables(cwd), GIT_TERMINAL_PROMPT: '0' };
    const { timeoutMs: limitMs } = (await setup.read(workspaceId)).file ?? {};
    const started = await jobs.start({
      kind: 'hook',
      command: 'pre-push',
      argv,
      agentId,
      cwd: root,
      place: this.work.placeOf(cwd),
      variables,
      limitMs,
    });
    onJob?.(started);
    const job = await jobs.ended(started.id, signal);
    if (job.state === 'passed') return true;
    if (job.state === 'failed') await requirePushable(git, target);
    throw new JobError('hook-refused', job, 'Its work is committed, and nothing was pushed. ');
  }

  /** With none of the hooks that it `needs`, the draft stands. */
  private async withHooks(
    agent: Supervisor,
    draft: Draft,
    needs: string[],
    watcher: Watcher,
    use: (lent: Lent, runHook: RunHook) => Promise<Draft>,
  ): Promise<Draft> {
    const folder = await (await this.work.sources.ofAgent(agent)).hooksFolder();
    const has = (name: string): boolean => isExecutable(join(folder, name));
    if (!needs.some(has)) return draft;
    return this.work.checkWorktrees.use(agent, draft, watcher, async (lent) => {
      const { checkout, file, run } = lent;
      if (!file.setup) await borrowTools(lent);
      return use(lent, async (name, ...args) => {
        if (!has(name)) return;
        const argv = ['git', '-c', `core.hooksPath=${folder}`, 'hook', 'run', name, '--', ...args];
        const variables = { GIT_INDEX_FILE: join(checkout.gitDir, 'index'), GIT_EDITOR: ':' };
        const job = await run({ kind: 'hook', command: name, argv, cwd: checkout.root, variables });
        if (job.state !== 'passed') throw new JobError('hook-refused', job, 'Nothing was committed. ');
      });
    });
  }
}

/** With no setup command to install them, the hooks get the tools that they would find in the user's own folder. */
async function borrowTools({ checkout, source, folder }: Lent): Promise<void> {
  const all = new Set(TOOL_FOLDERS.flatMap((name) => [name, relative(checkout.root, join(folder, name))]));
  const names = [...all].filter(
    (name) => existsSync(join(source.userFolder, name)) && !existsSync(join(checkout.root, name)),
  );
  for (const name of names) await symlink(join(source.userFolder, name), join(checkout.root, name));
  await checkout.ignore(names);
}

async function vetMessage(
  { checkout }: Lent,
  runHook: RunHook,
  message: string,
  origin: 'message' | 'merge',
): Promise<string> {
  const path = join(checkout.gitDir, origin === 'merge' ? 'MERGE_MSG' : 'COMMIT_EDITMSG');
  await writeFile(path, `${message.trim()}\n`);
  await runHook('prepare-commit-msg', path, origin);
  await runHook('commit-msg', path);
  const vetted = (await readFile(path, 'utf8')).trim();
  if (!vetted) throw new MusterError('hook-refused', 'A hook left the commit message empty. Nothing was committed.');
  return vetted;
}
