import { randomUUID } from 'node:crypto';
import type { Receipt } from '../../shared/agent';
import { startSchema } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { excerpt, fenced } from '../../shared/text';
import type { Script } from '../../shared/work';
import type { Supervisor } from '../agents/supervisor';
import { serialByKey } from '../platform/serial';
import { commandProvider } from '../providers/registry';
import type { Work } from './work';

const OUTPUT_CHARS = 100_000;
const SENT_OUTPUT_CHARS = 8000;
const LOCAL_ADDRESS = /https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+[\w/-]*/;

interface Job {
  script: Script;
  command: string;
  cwd: string;
}

export interface Ran {
  command: string;
  hasPassed: boolean;
  exitCode?: number;
  output: string;
}

declare module '../store/store' {
  interface AgentData {
    failedCheck: Ran | null;
  }
}

export function scriptFailureText(script: Script, { exitCode, output }: Ran): string {
  const last = excerpt(output.slice(output.lastIndexOf('\n') + 1));
  return `The ${script} command ${exitCode === undefined ? 'was stopped' : `exited with code ${exitCode}`}${last ? `: ${last}` : '.'}`;
}

/** Runs set-up commands, each in a shell on the roster under its agent, where it can be watched and stopped. */
export class Scripts {
  private readonly work: Work;
  private readonly inTurn = serialByKey();

  constructor(work: Work) {
    this.work = work;
  }

  shellsOf({ record: { id } }: Supervisor, script?: Script): Supervisor[] {
    return this.work.roster
      .all()
      .filter(({ record }) => record.parentId === id && record.script && record.script === (script ?? record.script));
  }

  folderOf({ record }: Supervisor): string {
    const { worktrees, places, workspaces } = this.work;
    const worktree = worktrees.around(record.cwd);
    return worktree ? places.folderIn(worktree) : workspaces.get(record.workspaceId).path;
  }

  async startFor(agent: Supervisor, script: Script): Promise<Supervisor> {
    const { workspaceId } = agent.record;
    const command = (await this.work.setup.confirmed(workspaceId))[script];
    if (!command)
      throw new MusterError(
        'not-found',
        `There is no ${script} command in ${(await this.work.setup.read(workspaceId)).path}.`,
      );
    await this.work.checkoutOf(agent);
    const job = { script, command, cwd: this.folderOf(agent) };
    const shell = await this.start(agent, job);
    if (script !== 'run') void this.work.inBackground(this.follow(agent, shell, job));
    return shell;
  }

  /** Runs it to its end. The shell of one that fails stays, with its output. */
  async run(agent: Supervisor, job: Job, signal?: AbortSignal): Promise<Ran> {
    const shell = await this.start(agent, job);
    const stop = (): void => void this.work.inBackground(shell.stop());
    if (signal?.aborted) stop();
    signal?.addEventListener('abort', stop);
    const ran = await this.follow(agent, shell, job).finally(() => signal?.removeEventListener('abort', stop));
    if ((ran.hasPassed || signal?.aborted) && !shell.isDisposed) await this.work.roster.remove(shell);
    if (signal?.aborted) throw new MusterError('cancelled', `The ${job.script} command was stopped.`);
    return ran;
  }

  /** The first local address that the server has printed, or else its worktree's port. */
  async address(agent: Supervisor): Promise<string> {
    const shell = agent.record.script ? agent : this.shellsOf(agent, 'run')[0];
    const printed = LOCAL_ADDRESS.exec((await shell?.screenText(true)) ?? '')?.[0];
    const port = this.work.worktrees.around(agent.record.cwd)?.port;
    if (printed) return printed.replace(/0\.0\.0\.0|\[::\]/, 'localhost');
    if (!port) throw new MusterError('not-found', 'The run command has printed no local address yet.');
    return `http://localhost:${port}`;
  }

  sendFailure(agent: Supervisor): Promise<Receipt> {
    const { id, name } = agent.record;
    const ran = this.work.store.agentData(id, 'failedCheck');
    if (!ran) throw new MusterError('nothing-to-do', `No check of ${name} has failed.`);
    return this.work.tell(
      agent,
      `The check failed on your work. Please mend it.\n\n${fenced(`$ ${ran.command}\n${ran.output}`)}`,
    );
  }

  async clear(agent: Supervisor, script?: Script): Promise<void> {
    for (const shell of this.shellsOf(agent, script)) await this.work.roster.remove(shell);
  }

  private start(agent: Supervisor, { script, command, cwd }: Job): Promise<Supervisor> {
    const { id, name } = agent.record;
    const params = {
      name: `${name.slice(0, 50)}-${script}`,
      provider: commandProvider.info.id,
      cwd,
      args: ['bash', '-c', command],
    };
    return this.inTurn(id, async () => {
      await this.clear(agent, script);
      const options = { parent: agent, isNameLoose: true, more: { script, isMuted: script !== 'run' } };
      return this.work.roster.start(startSchema.parse(params), options);
    });
  }

  /** Leaves a row with the output in the agent's transcript. */
  private async follow(agent: Supervisor, shell: Supervisor, { script, command }: Job): Promise<Ran> {
    const hasEnded = await shell
      .until(() => shell.status === 'exited')
      .then(
        () => true,
        () => false,
      );
    const output = hasEnded ? (await shell.screenText(true)).trim().slice(-OUTPUT_CHARS) : '';
    const { exitCode } = shell.record;
    const ran = { command, hasPassed: exitCode === 0, exitCode, output };
    shell.ledger.apply({ type: 'read' });
    const body = {
      kind: 'tool',
      tool: 'run',
      title: `${script}: ${command}`,
      state: ran.hasPassed ? 'ok' : 'error',
      exitCode,
    } as const;
    agent.ledger.apply({ type: 'row', key: `script:${randomUUID()}`, body, detail: output });
    if (script === 'check' && !agent.isDisposed)
      this.work.store.saveAgentData(
        agent.record.id,
        'failedCheck',
        ran.hasPassed ? null : { ...ran, output: output.slice(-SENT_OUTPUT_CHARS) },
      );
    return ran;
  }
}
