import type { Receipt } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import type { Script } from '../../../shared/contract/jobs/constants';
import type { Job } from '../../../shared/contract/jobs/schemas';
import { describeJob, hasFailed } from '../../../shared/format/work-wording';
import { fenced } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import { withRelativePaths } from '../../jobs/failure';
import type { Watcher } from '../checks/check-worktrees';
import type { Work } from './work';

const SENT_OUTPUT_CHARS = 8000;
const LOCAL_ADDRESS = /https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+[\w/-]*/;

/** Runs the workspace's set-up commands as jobs in an agent's own folder. */
export class Scripts {
  private readonly work: Work;

  constructor(work: Work) {
    this.work = work;
  }

  async commandOf({ record: { workspaceId } }: Supervisor, kind: Script): Promise<string> {
    const { setup } = this.work;
    const command = (await setup.confirmed(workspaceId))[kind];
    if (!command)
      throw new MusterError('not-found', `There is no ${kind} command in ${(await setup.read(workspaceId)).path}.`);
    return command;
  }

  /** `stored` runs in the transaction that stores the job. */
  async start(agent: Supervisor, kind: Script, command: string, stored?: (job: Job) => void): Promise<Job> {
    const { jobs, setup, worktrees, workspaces, sources } = this.work;
    const { id, cwd, workspaceId } = agent.record;
    const worktree = worktrees.around(cwd);
    const checkout = await this.work.checkoutOf(agent);
    const { tree } = (await checkout?.state({ skipsLargeFiles: () => true }).catch(() => undefined))?.snapshot ?? {};
    const folder = worktree
      ? sources.folderIn(worktree.path, worktree.source, workspaceId)
      : workspaces.get(workspaceId).path;
    const { timeoutMs } = await setup.confirmed(workspaceId);
    const [place, variables] = [this.work.placeOf(folder), this.work.variables(cwd)];
    return jobs.start({ kind, command, agentId: id, cwd: folder, tree, limitMs: timeoutMs, place, variables }, stored);
  }

  /** Runs it to its end. */
  async run(agent: Supervisor, kind: Script, command: string, { signal, onJob }: Watcher = {}): Promise<Job> {
    const job = await this.start(agent, kind, command);
    onJob?.(job);
    return this.work.jobs.ended(job.id, signal);
  }

  /** It writes the agent's folder, so messages wait for it. */
  async setUpAgain(agent: Supervisor): Promise<Job> {
    const { name, cwd } = agent.record;
    const command = await this.commandOf(agent, 'setup');
    const { root = cwd } = (await this.work.checkoutOf(agent)) ?? {};
    return this.work.leases.hold([root], `the setup of ${name}`, () => this.run(agent, 'setup', command));
  }

  /** An agent has one server at a time, so this answers with the one that runs already. */
  startServer(agent: Supervisor): Promise<Job> {
    const { id, name } = agent.record;
    const start = async (): Promise<Job> =>
      this.serverOf(agent) ?? this.start(agent, 'run', await this.commandOf(agent, 'run'));
    return this.work.leases.hold([`server of ${id}`], `the server of ${name}`, start);
  }

  /** The first local address that the server has printed, or else its worktree's port. */
  async address(agent: Supervisor): Promise<string> {
    const server = this.serverOf(agent);
    const printed = server && LOCAL_ADDRESS.exec(await this.work.jobs.output(server.id))?.[0];
    const port = this.work.worktrees.around(agent.record.cwd)?.port;
    if (printed) return printed.replace(/0\.0\.0\.0|\[::\]/, 'localhost');
    if (!port) throw new MusterError('not-found', 'The run command has printed no local address yet.');
    return `http://localhost:${port}`;
  }

  /** Without `jobId`, the job that its last operation failed on, or else its last job, if that failed. */
  async sendFailure(agent: Supervisor, jobId?: string, operationId?: string): Promise<Receipt> {
    const { jobs, operations, worktrees, survey } = this.work;
    const { id, name, cwd } = agent.record;
    const last = (): Job | undefined => jobs.all(({ agentId, kind }) => agentId === id && kind !== 'run')[0];
    const job = jobId ? jobs.find(jobId) : (operations.describe(id)?.job ?? last());
    if (!job || !hasFailed(job))
      throw new MusterError('nothing-to-do', `${jobId ? 'That job' : `The last job of ${name}`} has not failed.`);
    const output = jobs.get(job.id) ? withRelativePaths(await jobs.output(job.id), job.cwd) : '';
    const { base, tree } = survey.siteOf(agent) ?? {};
    const isMerged = base?.fork.behind && job.tree !== tree && !worktrees.around(job.cwd);
    const end = output.slice(-SENT_OUTPUT_CHARS);
    const parts = [
      describeJob(job),
      `It ran on your work${isMerged ? ` merged with ${base.name}, which has commits that your folder lacks` : ''}. Please fix the cause in ${cwd}.`,
      job.failingLines && !end.includes(job.failingLines.split('\n')[0] ?? '') && fenced(job.failingLines),
      fenced(job.kind === 'hook' ? end : `$ ${job.command}\n${end}`),
    ];
    const receipt = await this.work.tell(agent, parts.filter(Boolean).join('\n\n'), operationId);
    operations.dismiss(id, ({ outcome }) => outcome !== undefined && 'error' in outcome && outcome.job?.id === job.id);
    return receipt;
  }

  /** Leaves a row with the output in the agent's transcript. */
  recordEnd({ id, kind, command, state, exitCode, agentId }: Job, output: string): void {
    const agent = this.work.roster.get(agentId);
    if (!agent || kind === 'run' || (kind === 'hook' && state === 'passed')) return;
    const body = {
      kind: 'tool',
      tool: 'run',
      title: `${kind}: ${command}`,
      state: state === 'passed' ? 'ok' : 'error',
      exitCode,
      job: id,
    } as const;
    agent.ledger.apply({ type: 'row', key: `job:${id}`, body, detail: output });
  }

  private serverOf({ record }: Supervisor): Job | undefined {
    return this.work.jobs.latestOf(record.id).find(({ kind, state }) => kind === 'run' && state === 'running');
  }
}
