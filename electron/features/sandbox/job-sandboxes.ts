import type { Job } from '../../../shared/contract/jobs/schemas';
import type { JobSandbox, JobSandboxes } from '../../jobs/sandboxing';
import { digest } from '../../platform/digest';
import type { InstalledClis } from '../../providers/installed';
import { sandboxFolder } from '../../sandbox/folder';
import type { Command } from '../../sandbox/policy';
import type { Store } from '../../store/store';
import type { SetupConfig } from '../worktrees/setup';
import { describeRefusals, refusalsOf } from './job-refusals';
import type { Sandboxes } from './sandboxes';

interface Deps {
  home: string;
  store: Store;
  installed: InstalledClis;
  setup: SetupConfig;
  sandboxes: Sandboxes;
}

/** Puts jobs in sandboxes. Each has a folder of its own, which goes when the job ends. */
export function registerJobSandboxes({ home, store, installed, setup, sandboxes }: Deps): {
  jobSandboxes: JobSandboxes;
} {
  const isAvailable = async (): Promise<boolean> => 'programs' in (await sandboxes.availability());

  async function keyOf(workspaceId: string): Promise<string> {
    const reach = (await isAvailable()) ? await sandboxes.allowancesOf(workspaceId) : 'everything';
    return digest(reach);
  }

  async function wrap(id: string, wanted: JobSandbox, command: Command): Promise<Command | undefined> {
    const { workspaceId, root, place, commonDir, readable, isRequired } = wanted;
    if (!isRequired && !(await isAvailable())) return undefined;
    const sandbox = await sandboxes.open({
      id,
      workspaceId,
      root,
      env: command.env,
      readable,
      writable: [],
      worktree: commonDir ? { commonDir, branch: undefined } : undefined,
      caches: place === 'own' ? 'agents' : 'checks',
    });
    return sandbox.wrap(command);
  }

  async function explain(job: Job, { workspaceId }: JobSandbox, output: string): ReturnType<JobSandboxes['explain']> {
    const { env } = await installed.login();
    const refusals = refusalsOf(job, output, sandboxFolder(home, job.id), env);
    if (refusals.length === 0) return {};
    const { source } = await setup.read(workspaceId).catch(() => ({ source: undefined }));
    return { refusals, refusalText: describeRefusals(refusals, source, sandboxes.closedPaths(env), env) };
  }

  const jobSandboxes: JobSandboxes = {
    keyOf,
    wrap,
    // The job's own result must be stored even if the files of its sandbox are gone.
    explain: (...args) => explain(...args).catch(() => ({})),
    discard: (id) => store.trash.discard(sandboxFolder(home, id).path),
  };
  return { jobSandboxes };
}
