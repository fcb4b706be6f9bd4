import { Argument, type Command, Option } from 'commander';
import { errorData, MusterError } from '../../shared/contract/errors';
import { STRATEGIES, type Strategy } from '../../shared/contract/landing/constants';
import { receiptText } from '../../shared/format/row-wording';
import { listed } from '../../shared/util/text';
import { keyOption, readOptionalText } from './arguments';
import { call } from './connection';
import { agentText } from './format';
import { print } from './output';
import { failureText, landedText } from './work-format';

interface CommitFlags {
  message?: string;
  tree?: string;
  verify: boolean;
  key?: string;
}

interface LandFlags extends CommitFlags {
  strategy?: Strategy;
  onto?: string;
  skipCheck?: boolean;
  yes?: boolean;
}

interface PullFlags extends CommitFlags {
  status?: boolean;
  send?: boolean;
  yes?: boolean;
  archiveOnMerge?: boolean;
}

type CommitParams<Flags> = Omit<Flags, 'verify' | 'key'> & { agent: string; noVerify: boolean; operationId?: string };

const withCommitFlags = (command: Command): Command =>
  command
    .option('--tree <id>', 'only if its files are still this tree: `to` in `muster diff --json`')
    .option('--no-verify', "without the repository's git hooks")
    .addOption(keyOption());

async function commitParams<Flags extends CommitFlags>(
  agent: string,
  { verify, key, ...flags }: Flags,
): Promise<CommitParams<Flags>> {
  return { ...flags, agent, noVerify: !verify, operationId: key, message: await readOptionalText(flags.message) };
}

/** Adds the failed job's output to an error, and the command that fixes it. */
async function withAdvice<Result>(agent: string, working: Promise<Result>, onto?: string): Promise<Result> {
  try {
    return await working;
  } catch (error) {
    const { code, message } = errorData(error);
    if (code === 'no-host')
      throw new MusterError(
        code,
        `${message} The operation continues when a host next starts; \`muster status ${agent}\` tells how it ended.`,
      );
    const { operation, git } = await call('agent.get', { agent }).catch(() => Promise.reject(error));
    const job = operation?.text === message ? operation.job : undefined;
    const advice = [
      code === 'conflict' &&
        `\`muster update ${agent} --hand-back${onto ? ` --onto ${onto}` : ''}\` has the agent resolve it.`,
      code === 'dirty' &&
        git?.merge?.isOpen &&
        git.merge.conflicts.length > 0 &&
        `\`muster resolve ${agent} mine\` or \`theirs\` takes one side.`,
      message.includes('needs a branch to land on') && 'Name one with --onto.',
      code === 'hook-refused' && '--no-verify skips the hooks.',
      job?.kind === 'setup' && 'The check and the hooks both need it.',
    ];
    const text = [message, ...advice].filter(Boolean).join(' ');
    throw new MusterError(code, job ? `${text}\n${failureText(job, agent)}` : text);
  }
}

export function addLandCommands(program: Command): void {
  withCommitFlags(
    program
      .command('land <name> [more...]')
      .description(
        "commit an agent's work, check the merged result, and advance its base branch to it; several land in order",
      )
      .addOption(new Option('--strategy <strategy>', 'how it joins the base (default: merge)').choices(STRATEGIES))
      .option('--message <text>', 'the commit message (default: the first line of the task that it did)')
      .option('--onto <branch>', 'use this branch as its base from now on')
      .option('--skip-check', "without the workspace's check")
      .option('--yes', 'land even if the work is suspect'),
  ).action(async (first: string, more: string[], { yes, ...flags }: LandFlags) => {
    const params = { ...(await commitParams(first, flags)), confirmed: yes };
    if (more.length === 0) return print(await withAdvice(first, call('land.start', params), flags.onto), landedText);
    const { agent: _agent, message, tree, ...options } = params;
    if (message !== undefined || tree !== undefined)
      throw new MusterError('usage', '--message and --tree are for one agent.');
    const agents = [first, ...more].map((agent) => ({ agent }));
    const landed = await withAdvice(first, call('land.all', { ...options, agents }), flags.onto);
    print(landed, () => landed.map(landedText).join('\n'));
  });

  withCommitFlags(
    program
      .command('update <name>')
      .description("commit an agent's work and merge its base in")
      .option('--hand-back', 'leave conflicts in its files, and ask it to resolve them')
      .option('--message <text>', 'the message for the commit of its work')
      .option('--onto <branch>', 'use this branch as its base from now on'),
  ).action(async (agent: string, flags: CommitFlags & { handBack?: boolean; onto?: string }) =>
    print(
      await withAdvice(agent, call('land.update', await commitParams(agent, flags)), flags.onto),
      ({ conflicts }) =>
        conflicts.length > 0 ? `Handed back the conflicts in ${listed(conflicts)}.` : `Updated ${agent}.`,
    ),
  );

  program
    .command('resolve <name>')
    .description("resolve conflicts that were handed back, with the agent's version or the base's")
    .addArgument(new Argument('<side>').choices(['mine', 'theirs']))
    .argument('[paths...]', 'as `muster status` names them (default: all)')
    .addOption(keyOption())
    .action(async (agent: string, take: 'mine' | 'theirs', paths: string[], { key }: { key?: string }) =>
      print(
        await call('land.resolve', { agent, take, paths: paths.length > 0 ? paths : undefined, operationId: key }),
        ({ files }) =>
          `Took ${take === 'mine' ? `the version of ${agent}` : "the base's version"} for ${listed(files)}.`,
      ),
    );

  withCommitFlags(
    program
      .command('pr <name>')
      .description("commit and push an agent's work, and open a pull request unless it has one")
      .option('--message <text>', 'the message for the commit and the pull request')
      .option('--archive-on-merge', 'remove the agent once that is merged, unless files would be lost')
      .option(
        '--yes',
        'push even if that publishes commits of its base that no remote has, or what looks like a secret',
      )
      .addOption(new Option('--status', 'only look at its checks and reviews').conflicts('send'))
      .option('--send', 'only send the agent its failed checks and comments'),
  ).action(async (agent: string, { status, send, yes, ...flags }: PullFlags) => {
    if (send) return print(await call('pull.send', { agent, operationId: flags.key }), receiptText);
    if (status) return print(await call('pull.refresh', { agent }), agentText);
    print(
      await withAdvice(agent, call('pull.publish', { ...(await commitParams(agent, flags)), confirmed: yes })),
      agentText,
    );
  });

  program
    .command('cancel <name>')
    .description("cancel an agent's landing, update, push or removal, if it has written nothing yet")
    .action(async (agent: string) => {
      await call('operation.cancel', { agent });
      print({}, () => 'Cancelled.');
    });
}
