import { Argument, type Command, Option } from 'commander';
import { MusterError } from '../../shared/contract/errors';
import { receiptText } from '../../shared/format/row-wording';
import { sandboxStatusText } from '../../shared/format/sandbox-wording';
import { consentText, describeJob } from '../../shared/format/work-wording';
import { absolute } from './arguments';
import { call } from './connection';
import { table } from './format';
import { print } from './output';
import { failureText, jobsText } from './work-format';

export function addJobCommands(program: Command): void {
  const jobs = program.command('job').description('the set-up commands and git hooks that Muster has run');
  jobs
    .command('ls [name]', { isDefault: true })
    .description("list them, or one agent's")
    .action(async (agent?: string) => {
      const [all, agents] = await Promise.all([call('job.list', { agent }), call('agent.list', {})]);
      print(all, () => jobsText(all, agents));
    });
  jobs
    .command('start <name>')
    .description("run one of the workspace's commands for an agent; it waits for setup and check to end")
    .addArgument(new Argument('<kind>').choices(['setup', 'check', 'run']))
    .option('--fresh', 'check again although these files have passed')
    .action(async (agent: string, kind: 'setup' | 'check' | 'run', flags: { fresh?: boolean }) => {
      const job = await call('job.start', { agent, kind, ...flags });
      if (job.state !== 'passed' && job.state !== 'running')
        throw new MusterError('script-failed', `${describeJob(job)}\n${failureText(job, agent)}`);
      print(job, describeJob);
    });
  jobs
    .command('address <name>')
    .description("print where an agent's servers are, with the most likely one first")
    .action(async (agent: string) =>
      print(await call('job.address', { agent }), ({ url, servers }) =>
        servers.length > 1 ? table(servers.map((server) => [server.url, server.program ?? 'the run command'])) : url,
      ),
    );
  jobs
    .command('log <job>')
    .description("print a job's output so far")
    .action(async (job: string) => print(await call('job.output', { job }), ({ text }) => text.trimEnd()));
  jobs
    .command('stop <job>')
    .description('end a job and its processes')
    .action(async (job: string) => print(await call('job.stop', { job }), describeJob));
  jobs
    .command('send <name> [job]')
    .description('send an agent the output of a job that failed (default: its last)')
    .action(async (agent: string, job?: string) => print(await call('job.send', { agent, job }), receiptText));
  jobs
    .command('consent [dir]')
    .description("show or change whether Muster starts a workspace's checks by itself on a machine with no sandbox")
    .addOption(new Option('--give', "let them run an agent's code with all of your access").conflicts('withdraw'))
    .option('--withdraw', 'run them only when you ask')
    .action(async (dir = '.', { give = false, withdraw }: { give?: boolean; withdraw?: boolean }) => {
      const { id: workspaceId } = await call('workspace.find', { path: absolute(dir) });
      const consent = await (give || withdraw
        ? call('check.setConsent', { workspaceId, isGiven: give })
        : call('check.consent', { workspaceId }));
      const { sandbox } = consent;
      print(consent, () =>
        [consentText(consent), ...(sandbox.isAvailable ? [] : [sandboxStatusText(sandbox)])].join('\n'),
      );
    });
}
