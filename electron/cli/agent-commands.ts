import { Argument, type Command, Option } from 'commander';
import { splitAddress } from '../../shared/contract/address';
import { MODES, type Mode, type Status, VIEWS, type View } from '../../shared/contract/agents/constants';
import { stoppedWith } from '../../shared/contract/agents/family';
import type { Agent } from '../../shared/contract/agents/schemas';
import { errorData, MusterError } from '../../shared/contract/errors';
import { receiptText } from '../../shared/format/row-wording';
import { listed } from '../../shared/util/text';
import {
  absolute,
  count,
  keyOption,
  pairs,
  paths,
  readOptionalText,
  readText,
  repeated,
  seconds,
  statuses,
} from './arguments';
import { attach } from './attach';
import { acrossHostsFor, call } from './connection';
import { agentsText, agentText } from './format';
import { answerAsProposed } from './grant-commands';
import { followLog, printLog } from './log';
import { print, printAside } from './output';
import { withProgress } from './progress';
import { hintAtSetup } from './setup-command';
import { MULTIPLEXERS, type Multiplexer, prepareWindow } from './show-in';
import { type MemberFlags, withMemberFlags } from './team-commands';

interface StartFlags extends MemberFlags {
  provider?: string;
  file?: string | false;
  yes?: boolean;
  key?: string;
  detached?: boolean;
  cwd: string;
  view?: View;
  prompt?: string;
  mode?: Mode;
  model?: string;
  effort?: string;
  account?: string;
  addDir?: string[];
  env?: Record<string, string>;
  option?: Record<string, string>;
  worktree?: boolean;
  base?: string;
  branch?: string;
  pr?: number;
  showIn?: Multiplexer;
}

interface SendFlags {
  id?: string;
  steer?: boolean;
  now?: boolean;
  answer?: boolean;
  attach?: string[];
}

interface AnswerFlags {
  request?: string;
  text?: string;
  scope?: 'once' | 'session' | 'always';
  always?: boolean;
  pattern?: string[];
}

const show = async (agent: Promise<Agent>): Promise<void> => print(await agent, agentText);
export const modeOption = (description: string): Option => new Option('--mode <mode>', description).choices(MODES);
const inWorktree = (flags: string, description: string): Option =>
  new Option(flags, description).implies({ worktree: true });

function addLifecycleCommands(program: Command): void {
  withMemberFlags(program.command('start <name> [args...]'))
    .description(
      "start an agent, from its agent file if it has one; after -- come a shell's command or a CLI's extra arguments",
    )
    .option('--provider <provider>', "the agent's provider; `muster doctor` lists them")
    .option('--file <name>', 'the agent file, if it has another name')
    .option('--no-file', 'use no agent file')
    .option('--yes', 'confirm the access that its file asks for')
    .option('--key <key>', 'an idempotency key: repeating it starts no second agent')
    .option('--detached', 'inside an agent: the child outlives it')
    .option('--cwd <dir>', 'where it works, inside a trusted workspace', '.')
    .addOption(new Option('--view <view>', 'how it is shown').choices(VIEWS))
    .option('--prompt <text>', 'its first message')
    .addOption(modeOption('its permissions (default: ask)'))
    .option('--model <model>', "one of its provider's models")
    .option('--effort <effort>', "the model's reasoning effort")
    .option('--account <account>', "one of `muster account` (default: the CLI's own login)")
    .option('--add-dir <dir>', 'another folder that it may use; repeatable', paths)
    .option('--env <name=value>', 'an environment variable; repeatable', pairs)
    .option('--option <name=value>', "one of the provider's own settings; repeatable", pairs)
    .option('--worktree', 'work in its own worktree and branch, instead of the folder itself')
    .addOption(inWorktree('--base <branch>', 'the branch that its worktree starts from and lands on'))
    .addOption(inWorktree('--branch <branch>', 'an existing branch for its worktree'))
    .addOption(inWorktree('--pr <number>', 'a pull request for its worktree').argParser(count).conflicts('branch'))
    .addOption(
      new Option(
        '--show-in <multiplexer>',
        'also show it in a window of that multiplexer, which closes when it stops',
      ).choices(MULTIPLEXERS),
    )
    .action(async (address: string, args: string[], { showIn, ...given }: StartFlags) => {
      if (showIn && given.view === 'chat') throw new MusterError('usage', '--show-in needs the terminal view.');
      const openWindow = showIn ? await prepareWindow(showIn) : undefined;
      const { local: name, host } = splitAddress(address);
      const { cwd, prompt, addDir, option, worktree, base, branch, pr, yes, detached, limit, familyLimit, ...flags } =
        given;
      const wanted = worktree ? { base, branch, pullRequest: pr } : undefined;
      const member = { confirmed: yes, isDetached: detached, limits: limit, familyLimits: familyLimit };
      const settings = { ...flags, ...member, args, addDirs: addDir, options: option, worktree: wanted };
      const place = { name, host, cwd: absolute(cwd), view: showIn ? 'terminal' : flags.view };
      const agent = await call('agent.start', { ...settings, ...place, prompt: await readOptionalText(prompt) });
      const where = await openWindow?.(agent).catch((error: unknown) => {
        throw new MusterError(
          'launch-failed',
          `${agent.name} has started, but has no window: ${errorData(error).message}`,
        );
      });
      print(agent, agentText);
      if (where) printAside(`It is shown in ${where}.`);
      await hintAtSetup(agent);
    });

  program
    .command('interrupt <name>')
    .description('end the running turn, and pause the queue')
    .option('--drop', 'also empty the queue')
    .action((agent: string, flags: { drop?: boolean }) => show(call('agent.interrupt', { agent, ...flags })));

  program
    .command('stop <name>')
    .description("end an agent's processes; its session is kept")
    .option('--family', 'also stop the agents that it started and the rest of its team, unless they are detached')
    .option('--yes', "confirm ending a mirror's process outside Muster, or losing a draft")
    .action(async (agent: string, { family, yes }: { family?: boolean; yes?: boolean }) => {
      const stopped = await call('agent.stop', { agent, family, confirmed: yes });
      const left = stoppedWith(stopped, await call('agent.list', {})).map(({ name }) => name);
      const offer = left.length > 0 ? `\n\nStill running in its family: ${listed(left)}. --family stops them too.` : '';
      print(stopped, () => agentText(stopped) + offer);
    });

  program
    .command('resume <name>')
    .description('start a stopped agent again in its own session, and unpause its queue')
    .option('--fresh', 'start a new session, if the old one is gone')
    .option('--unarchive', "take its session out of the provider's archive")
    .option('--skip-setup', 'start although the setup command of its worktree has failed')
    .addOption(modeOption('change its permissions'))
    .action((agent: string, flags: { fresh?: boolean; unarchive?: boolean; skipSetup?: boolean; mode?: Mode }) =>
      show(call('agent.resume', { agent, ...flags })),
    );

  program
    .command('view <name>')
    .description('switch a conversation between chat and terminal')
    .addArgument(new Argument('<view>').choices(VIEWS))
    .option('--now', 'interrupt the turn instead of waiting for it to end')
    .option('--yes', 'even if a draft in the terminal would be lost')
    .action((agent: string, view: View, { now, yes }: { now?: boolean; yes?: boolean }) =>
      show(call('agent.view', { agent, view, now, discardDraft: yes })),
    );

  program
    .command('set <name>')
    .description("change an agent's model, effort or mode in mid-conversation")
    .option('--model <model>', "one of its provider's models")
    .option('--effort <effort>', "the model's reasoning effort")
    .addOption(modeOption('its permissions'))
    .action((agent: string, flags: Pick<StartFlags, 'model' | 'effort' | 'mode'>) =>
      show(call('agent.configure', { agent, ...flags })),
    );

  program
    .command('rename <name> <new-name>')
    .description('give an agent another name')
    .action((agent: string, name: string) => show(call('agent.rename', { agent, name })));

  program
    .command('rm <name>')
    .description('stop an agent, and archive it with its transcript and its worktree')
    .option('--yes', 'confirm interrupting its work, and deleting the ignored files of its worktree')
    .option('--erase', 'delete its transcript permanently')
    .addOption(keyOption())
    .action(async (agent: string, { yes, erase, key }: { yes?: boolean; erase?: boolean; key?: string }) => {
      print(
        await call('agent.remove', { agent, confirmed: yes, erase, operationId: key }),
        ({ name }) => `Removed ${name}.`,
      );
    });
}

function addWatchCommands(program: Command): void {
  program
    .command('ps')
    .description('list the agents')
    .action(async () => print(await call('agent.list', { host: program.opts().host }), agentsText));

  program
    .command('status <name>')
    .description('show one agent')
    .action((agent: string) => show(call('agent.get', { agent })));

  program
    .command('wait <name>')
    .description('wait until an agent has one of the given statuses')
    .option('--until <statuses>', 'separated by commas (default: idle,blocked,asleep,exited)', statuses)
    .option('--timeout <seconds>', 'then give up with status 124', seconds)
    .action((name: string, { until, timeout }: { until?: Status[]; timeout?: number }) =>
      show(
        acrossHostsFor(name, (host, agent) =>
          withProgress(host, agent, host.call('agent.wait', { agent, until, timeoutSeconds: timeout })),
        ),
      ),
    );

  program
    .command('log <name>')
    .description('print the transcript')
    .option('--tail <rows>', 'only the last rows', count)
    .option('--follow', 'keep printing rows as they are added or changed')
    .action((agent: string, { tail, follow }: { tail?: number; follow?: boolean }) =>
      (follow ? followLog : printLog)(agent, tail),
    );

  program
    .command('screen <name>')
    .description('print the terminal as plain text')
    .option('--scrollback', 'with the lines that have scrolled away')
    .action(async (agent: string, flags: { scrollback?: boolean }) => {
      print(await call('terminal.screen', { agent, ...flags }), ({ text }) => text);
    });
}

function addInputCommands(program: Command): void {
  program
    .command('send <name> <text>')
    .description('queue a message; - reads it from standard input')
    .option('--id <key>', 'an idempotency key: repeating it sends no second message')
    .addOption(new Option('--steer', 'join the running turn').conflicts('now'))
    .option('--now', 'interrupt the running turn, and go first')
    .option('--answer', "inside an agent: it answers the other's message, and no reply comes back")
    .option('--attach <file>', 'an image or another file; repeatable', paths)
    .action(
      async (agent: string, text: string, { id, steer, now, attach: attachments, answer: isAnswer }: SendFlags) => {
        const how = steer ? 'steer' : now ? 'now' : 'queue';
        print(
          await call('agent.send', { agent, text: await readText(text), id, how, attachments, isAnswer }),
          receiptText,
        );
      },
    );

  program
    .command('answer <name>')
    .description('answer a request of the agent')
    .addArgument(new Argument('<decision>').choices(['allow', 'deny']))
    .option('--request <id>', 'which one, when several wait')
    .option('--text <text>', 'the answer to a question, or the reason for a denial')
    .addOption(new Option('--scope <scope>', 'how long the permission lasts').choices(['once', 'session', 'always']))
    .addOption(
      new Option('--always', 'always allow commands like it in this workspace, by the proposed patterns').conflicts(
        'scope',
      ),
    )
    .option(
      '--pattern <pattern>',
      'always allow this pattern instead; repeat it for each part of the command',
      repeated,
    )
    .action(async (agent: string, decision: 'allow' | 'deny', flags: AnswerFlags) => {
      const { request: requestId, always, pattern: patterns, scope = patterns && 'always' } = flags;
      const answer = { agent, requestId, decision, scope, patterns, text: await readOptionalText(flags.text) };
      await show(always && !patterns ? answerAsProposed(answer) : call('agent.answer', answer));
    });

  program
    .command('keys <name> <text>')
    .description('type raw input into the terminal')
    .action(async (agent: string, text: string) => {
      await call('terminal.keys', { agent, text: await readText(text) });
      print({}, () => '');
    });

  program.command('attach <name>').description("connect this terminal to the agent's; Ctrl+] detaches").action(attach);
}

export function addAgentCommands(program: Command): void {
  for (const add of [addLifecycleCommands, addWatchCommands, addInputCommands]) add(program);
}
