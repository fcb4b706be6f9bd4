import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { text as textOf } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { Mode } from '../../shared/contract/agents/constants';
import type { CommandInput } from '../../shared/contract/command';
import { errorData, MusterError } from '../../shared/contract/errors';
import { DEFAULT_RUN_SECONDS } from '../../shared/contract/runs/constants';
import type { RunResult } from '../../shared/contract/runs/schemas';
import type { Schedule } from '../../shared/contract/schedules/schemas';
import { LIMITS } from '../../shared/contract/teams/constants';
import type { Limits } from '../../shared/contract/teams/schemas';
import { describeUse } from '../../shared/format/cost-wording';
import { describeNext, describeRun } from '../../shared/format/schedule-wording';
import { listed } from '../../shared/util/text';
import { modeOption } from './agent-commands';
import { absolute, limitsAmong, readOptionalText, readText, seconds } from './arguments';
import { acrossHosts, call } from './connection';
import { table } from './format';
import { print, printAside } from './output';
import { withProgress } from './progress';

const MAX_SCHEMA_BYTES = 500_000;

interface LaunchFlags {
  cwd: string;
  provider?: string;
  file?: string;
  mode?: Mode;
  model?: string;
  effort?: string;
  account?: string;
  limit?: Limits;
  yes?: boolean;
}

interface RunFlags extends LaunchFlags {
  schema?: string;
  timeout?: number;
  worktree?: boolean;
  keep?: boolean;
}

const withLaunchFlags = (command: Command): Command =>
  command
    .option('--provider <provider>', "the agent's provider")
    .option('--file <name>', 'an agent file to start from')
    .option('--yes', 'confirm the access that the file asks for')
    .option('--cwd <dir>', 'where it works, inside a trusted workspace', '.')
    .addOption(modeOption('its permissions (default: ask)'))
    .option('--model <model>', "one of its provider's models")
    .option('--effort <effort>', "the model's reasoning effort")
    .option('--account <account>', 'one of `muster account`')
    .option('--limit <name=number>', `a guard: ${LIMITS.join(', ')}; repeatable`, limitsAmong(LIMITS));

function launchOf<Flags extends LaunchFlags>({
  cwd,
  limit,
  yes,
  ...flags
}: Flags): Omit<Flags, 'cwd' | 'limit' | 'yes'> & { cwd: string; limits?: Limits; confirmed?: boolean } {
  return { ...flags, cwd: absolute(cwd), limits: limit, confirmed: yes };
}

async function readSchema(path: string): Promise<CommandInput<'agent.run'>['schema']> {
  const file = createReadStream(absolute(path), { end: MAX_SCHEMA_BYTES });
  try {
    const text = await textOf(file);
    if (file.bytesRead > MAX_SCHEMA_BYTES) throw new Error('it is over 500 kB');
    return JSON.parse(text);
  } catch (error) {
    throw new MusterError('invalid', `The schema ${path} cannot be read: ${(error as Error).message}.`);
  }
}

async function run(text: string, { schema, timeout = DEFAULT_RUN_SECONDS, ...flags }: RunFlags): Promise<void> {
  const wanted = {
    ...launchOf(flags),
    id: randomUUID(),
    schema: schema === undefined ? undefined : await readSchema(schema),
    prompt: await readText(text),
  };
  const startedAt = performance.now();
  const wait = (): Promise<RunResult> =>
    acrossHosts((host) =>
      withProgress(
        host,
        wanted.id,
        host.call('agent.run', {
          ...wanted,
          timeoutSeconds: Math.max(0.001, timeout),
          elapsedSeconds: (performance.now() - startedAt) / 1000,
        }),
      ),
    );
  // Only a host can stop the agent, so a new host is started if this one has quit.
  const result = await wait().catch((error: unknown) =>
    errorData(error).code === 'no-host' ? wait() : Promise.reject(error),
  );
  if (result.denied.length > 0)
    printAside(`Denied, because no user was there to approve: ${listed(result.denied)}. --mode allows more.`);
  const used = describeUse(result);
  if (used.length > 0) printAside(used.join(' · '));
  if (result.agent) printAside(`It stays on the roster as ${result.agent}.`);
  print(result, ({ answer, value }) => (schema === undefined ? answer : JSON.stringify(value)), {
    isExactInPipe: true,
  });
}

function schedulesText(schedules: Schedule[]): string {
  const rows = schedules.map((schedule) => {
    const { name, cron, timezone, runs } = schedule;
    return [
      name,
      `${cron} (${timezone})`,
      describeNext(schedule),
      runs[0] ? describeRun(runs[0], timezone) : 'none yet',
    ];
  });
  return rows.length > 0 ? table([['NAME', 'WHEN', 'NEXT', 'LAST RUN'], ...rows]) : 'No schedules.';
}

function runsText({ runs, timezone }: Schedule): string {
  const entries = runs.map((run) =>
    [describeRun(run, timezone), run.answer?.replace(/^/gm, '  ')].filter(Boolean).join('\n'),
  );
  return entries.join('\n') || 'No runs yet.';
}

function addScheduleCommands(schedule: Command): void {
  const show = async (changed: Promise<Schedule>): Promise<void> => print(await changed, (one) => schedulesText([one]));
  schedule
    .command('ls', { isDefault: true })
    .description('list them, with their last runs')
    .action(async () => print(await call('schedule.list', {}), schedulesText));
  withLaunchFlags(schedule.command('add <name>'))
    .description('start an agent in a fresh worktree at set times')
    .requiredOption('--cron <expression>', 'such as "0 9 * * 1-5"')
    .option('--timezone <zone>', "such as Europe/Berlin (default: this machine's)")
    .option('--prompt <text>', 'its message')
    .action(
      async (name: string, { prompt, ...flags }: LaunchFlags & { cron: string; timezone?: string; prompt?: string }) =>
        show(call('schedule.add', { ...launchOf(flags), name, prompt: await readOptionalText(prompt) })),
    );
  schedule
    .command('log <name>')
    .description('list its last runs, with the answers of those that are archived')
    .action(async (name: string) => print(await call('schedule.get', { name }), runsText));
  schedule
    .command('run <name>')
    .description('start a run now')
    .action((name: string) => show(call('schedule.runNow', { name })));
  schedule
    .command('pause <name>')
    .description('start no more runs')
    .action((name: string) => show(call('schedule.pause', { name, isPaused: true })));
  schedule
    .command('resume <name>')
    .description('start runs again, from its next scheduled time')
    .action((name: string) => show(call('schedule.pause', { name, isPaused: false })));
  schedule
    .command('dismiss')
    .description('stop reporting the runs that did not start')
    .action(async () => print((await call('schedule.dismiss', {})) ?? {}, () => ''));
  schedule
    .command('rm <name>')
    .description('remove one; its agents stay')
    .action(async (name: string) => {
      await call('schedule.remove', { name });
      print({ name }, () => `Removed ${name}.`);
    });
}

export function addUnattendedCommands(program: Command): void {
  withLaunchFlags(program.command('run <text>'))
    .description('do one turn from start to end and print the answer; what would need an approval is refused')
    .option('--schema <file>', 'print JSON that fits this JSON Schema, or fail')
    .option('--timeout <seconds>', `then stop it, with status 124 (default: ${DEFAULT_RUN_SECONDS})`, seconds)
    .option('--worktree', 'work in its own worktree, and keep the agent on the roster')
    .option('--keep', 'keep the agent on the roster')
    .action(run);
  addScheduleCommands(program.command('schedule').description('agents that start at set times'));
}
