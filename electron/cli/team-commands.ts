import { type Command, Option } from 'commander';
import { MusterError } from '../../shared/contract/errors';
import { LEVELS, LIMITS, TALLIES, TASK_STATE_LABELS } from '../../shared/contract/teams/constants';
import type { Limits, Policy, Post, Tallies, Task, TeamFiles } from '../../shared/contract/teams/schemas';
import { receiptText } from '../../shared/format/row-wording';
import { excerpt } from '../../shared/util/text';
import { absolute, count, limitsAmong, names, readOptionalText, readText } from './arguments';
import { call } from './connection';
import { agentsText, agentText, policyText, table } from './format';
import { print } from './output';

export interface MemberFlags {
  role?: string;
  channels?: string[];
  publish?: string[];
  limit?: Limits;
  familyLimit?: Tallies;
}

export function withMemberFlags(command: Command): Command {
  return command
    .option('--role <role>', "it takes this role's tasks")
    .option('--channels <names>', 'the channels that it reads, separated by commas (default: general)', names)
    .option('--publish <names>', 'the channels that it may post to (default: those that it reads)', names)
    .option('--limit <name=number>', `a guard: ${LIMITS.join(', ')}; repeatable`, limitsAmong(LIMITS))
    .option('--family-limit <name=number>', 'a guard for its whole family; repeatable', limitsAmong(TALLIES));
}

interface ScopeFlags {
  cwd?: string;
  allWorkspaces?: boolean;
}

const withScopeFlags = (command: Command): Command =>
  command
    .option('--cwd <dir>', 'a folder of the workspace (default: the one that you are in)')
    .addOption(new Option('--all-workspaces', 'every workspace').conflicts('cwd'));

/** Replaces --cwd and --all-workspaces with the host's `workspaceId` or `cwd`. */
async function scoped<Flags extends ScopeFlags>({
  cwd,
  allWorkspaces,
  ...flags
}: Flags): Promise<Omit<Flags, keyof ScopeFlags> & { workspaceId?: string | null; cwd?: string }> {
  if (allWorkspaces) return { ...flags, workspaceId: null };
  if (cwd === undefined) return { ...flags, cwd: absolute('.') };
  return { ...flags, workspaceId: (await call('workspace.find', { path: absolute(cwd) })).id };
}

const within = (workspace: string | undefined): string => (workspace ? ` in ${workspace}` : '');
const postText = ({ seq, from, text }: Post): string => `${seq} ${from}> ${text}`;
const taskText = ({ id, workspace, state, holder, reason }: Task): string =>
  `Task ${id}${within(workspace)} is ${state}${state === 'held' ? ` by ${holder}` : ''}.${reason ? ` ${reason}.` : ''}`;

function tasksText(tasks: Task[]): string {
  const rows = tasks.map(({ id, workspace = '', role, state, holder = '', text, result, reason }) => [
    `${id}`,
    workspace,
    role,
    TASK_STATE_LABELS[state],
    holder,
    excerpt(text, 50),
    reason ?? excerpt(result ?? '', 50),
  ]);
  return rows.length > 0
    ? table([['ID', 'WORKSPACE', 'ROLE', 'STATE', 'AGENT', 'TASK', 'RESULT'], ...rows])
    : 'No tasks.';
}

function filesText({ agents, teams }: TeamFiles): string {
  const rowsOf = (kind: string, files: TeamFiles['teams']): string[][] =>
    files.map(({ name, path, problem, description = '' }) => [
      kind,
      name,
      problem ?? `${path}  ${excerpt(description, 60)}`,
    ]);
  return (
    table([...rowsOf('team', teams), ...rowsOf('agent', agents)]) ||
    'No agent or team files. `muster team example` writes some.'
  );
}

function addTaskCommands(task: Command): void {
  withScopeFlags(task.command('add <role> <text>'))
    .description('queue a task for one free agent of a role in a workspace')
    .option('--key <key>', 'an idempotency key: repeating it adds no second task')
    .action(async (role: string, text: string, flags: ScopeFlags & { key?: string }) =>
      print(await call('task.add', { role, text: await readText(text), ...(await scoped(flags)) }), taskText),
    );
  task
    .command('ls', { isDefault: true })
    .description('list the unfinished tasks and the last 200 others')
    .action(async () => print(await call('task.list', {}), tasksText));
  task
    .command('claim')
    .description("inside an agent: take its role's next task")
    .action(async () =>
      print(await call('task.claim', {}), (held) => (held ? `Task ${held.id}: ${held.text}` : 'No task is waiting.')),
    );
  task
    .command('finish')
    .description('end a task with its result')
    .argument('<id>', 'its number', count)
    .argument('<result>')
    .option('--failed', 'it could not be done')
    .action(async (id: number, result: string, { failed }: { failed?: boolean }) =>
      print(await call('task.finish', { id, result: await readText(result), hasFailed: failed }), taskText),
    );
  task
    .command('cancel')
    .description('take a task off the board')
    .argument('<id>', 'its number', count)
    .action(async (id: number) => print(await call('task.cancel', { id }), taskText));
}

function addFileCommands(team: Command): void {
  team
    .command('ls [dir]', { isDefault: true })
    .description('list the team files and agent files that a workspace can use')
    .action(async (dir = '.') => print(await call('team.files', { cwd: absolute(dir) }), filesText));
  team
    .command('start <name>')
    .description('start the agents of a team file')
    .option('--cwd <dir>', 'where they work, inside a trusted workspace', '.')
    .option('--prompt <text>', 'a message for the first of them')
    .option('--yes', 'confirm the access that the files ask for')
    .action(async (name: string, { cwd, prompt, yes }: { cwd: string; prompt?: string; yes?: boolean }) =>
      print(
        await call('team.start', { name, cwd: absolute(cwd), prompt: await readOptionalText(prompt), confirmed: yes }),
        agentsText,
      ),
    );
  team
    .command('example [dir]')
    .description('write a lead, a builder, a reviewer and their team into .muster/')
    .action(async (dir = '.') =>
      print(await call('team.writeExample', { cwd: absolute(dir) }), (paths) => paths.join('\n')),
    );
  for (const [name, isPaused, description] of [
    ['pause', true, 'interrupt every agent, and hold all messages and tasks'],
    ['resume', false, 'let the paused agents continue'],
  ] as const)
    team
      .command(name)
      .description(description)
      .action(async () =>
        print(await call('team.pause', { isPaused }), () => (isPaused ? 'Everything is paused.' : 'Resumed.')),
      );
}

export function addTeamCommands(program: Command): void {
  withScopeFlags(program.command('post <channel> <text>'))
    .description('post to a channel of a workspace; @name wakes that reader')
    .option('--key <key>', 'an idempotency key: repeating it makes no second post')
    .action(async (channel: string, text: string, flags: ScopeFlags & { key?: string }) =>
      print(
        await call('channel.post', { channel, text: await readText(text), ...(await scoped(flags)) }),
        ({ seq, workspace, missed }) => [`That is post ${seq}${within(workspace)}.`, ...missed].join('\n'),
      ),
    );
  withScopeFlags(program.command('read <channel>'))
    .description("print a channel's last posts; inside an agent, its unread ones")
    .option('--after <number>', 'the posts after this one', count)
    .action(async (channel: string, flags: ScopeFlags & { after?: number }) =>
      print(await call('channel.read', { channel, ...(await scoped(flags)) }), ({ posts }) =>
        posts.map(postText).join('\n'),
      ),
    );
  program
    .command('broadcast <names> <text>')
    .description('send one message to several agents, separated by commas')
    .action(async (agents: string, text: string) =>
      print(await call('team.broadcast', { agents: names(agents), text: await readText(text) }), (receipts) =>
        table(receipts.map((receipt) => [receipt.agent, receiptText(receipt)])),
      ),
    );
  addTaskCommands(program.command('task').description("the roles' queues"));
  addFileCommands(program.command('team').description('team files, and pausing everything'));

  const levelOption = (kind: keyof Policy, description: string): Option =>
    new Option(`--${kind} <level>`, description).choices([...LEVELS, 'default']);
  program
    .command('policy [name]')
    .description("show or change an agent's policy, or with no name the workspace's")
    .option('--cwd <dir>', 'a folder of the workspace', '.')
    .addOption(levelOption('messaging', 'for messages with agents outside its family'))
    .addOption(levelOption('starting', 'for starting other agents'))
    .action(async (agent: string | undefined, { cwd, ...given }: { cwd: string }) => {
      const levels = Object.fromEntries(
        Object.entries(given).map(([kind, level]) => [kind, level === 'default' ? null : level]),
      );
      const isChange = Object.keys(levels).length > 0;
      if (agent === undefined) {
        const found = await call('workspace.find', { path: absolute(cwd) });
        return print(
          (isChange ? await call('workspace.policy', { workspaceId: found.id, ...levels }) : found).policy,
          policyText,
        );
      }
      const { team } = await (isChange ? call('agent.arrange', { agent, ...levels }) : call('agent.get', { agent }));
      if (!team) throw new MusterError('unsupported', `${agent} is a shell, and has no policy.`);
      print(team.policy, policyText);
    });

  withMemberFlags(program.command('arrange <name>').description("change an agent's role, channels or limits"))
    .option('--no-role', 'remove its role')
    .option('--all-workspaces', 'it takes the tasks and reads the posts of every workspace')
    .option('--no-all-workspaces', 'only those of its own workspace, which is the default')
    .option('--default-limits', 'reset the limits that are not given')
    .action(
      async (
        agent: string,
        given: Omit<MemberFlags, 'role'> & { role?: string | false; defaultLimits?: boolean; allWorkspaces?: boolean },
      ) => {
        const { role, limit, familyLimit, defaultLimits, ...flags } = given;
        const blank = (all: readonly string[]): object =>
          Object.fromEntries(defaultLimits ? all.map((name) => [name, null]) : []);
        const limits = { limits: { ...blank(LIMITS), ...limit }, familyLimits: { ...blank(TALLIES), ...familyLimit } };
        print(
          await call('agent.arrange', { agent, role: role === false ? null : role, ...flags, ...limits }),
          agentText,
        );
      },
    );
  program
    .command('detach <name>')
    .description('let a child outlive its parent')
    .action(async (agent: string) => print(await call('agent.detach', { agent }), agentText));
}
