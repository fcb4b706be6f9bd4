import { type Command, Option } from 'commander';
import { type Mode, VIEWS, type View } from '../../shared/agent';
import { MusterError } from '../../shared/errors';
import { receiptText } from '../../shared/row-wording';
import { listed } from '../../shared/text';
import { STRATEGIES, type Strategy } from '../../shared/work';
import { modeOption } from './agent-commands';
import { absolute, count, readOptionalText, readText } from './arguments';
import { agentsText, agentText } from './format';
import { print } from './output';
import { call } from './reach';
import { paintPatch } from './style';
import {
  archivesText,
  changesText,
  findingsText,
  landedText,
  NO_CHANGES,
  setupText,
  standingsText,
  undoneText,
} from './work-format';

interface LandFlags {
  strategy?: Strategy;
  message?: string;
  onto?: string;
  skipCheck?: boolean;
}

interface RaceFlags {
  cwd: string;
  providers: string;
  prompt: string;
  check?: string;
  mode?: Mode;
  view?: View;
  base?: string;
}

function addChangeCommands(program: Command): void {
  program
    .command('diff <name>')
    .description("print an agent's changes against its base, committed or not")
    .option('--turn <row>', 'only those of the turn that ends in this row', count)
    .addOption(new Option('--unreviewed', 'only those since the last review').conflicts('turn'))
    .option('--stat', 'only the files')
    .action(
      async (agent: string, { turn, unreviewed, stat }: { turn?: number; unreviewed?: boolean; stat?: boolean }) => {
        const changes = await call('review.changes', { agent, scope: unreviewed ? 'unreviewed' : turn });
        if (stat) return print(changes, changesText);
        const { patch } = await call('review.patch', { agent, from: changes.from, to: changes.to });
        print({ ...changes, patch }, () => patch.replace(/\n$/, '') || NO_CHANGES, {
          isExactInPipe: true,
          paint: paintPatch,
        });
      },
    );

  for (const [direction, description, verb] of [
    ['undo', 'take back the changes of the last turn that made any', 'Undid'],
    ['redo', 'bring back what the last undo took', 'Redid'],
  ] as const)
    program
      .command(`${direction} <name>`)
      .description(description)
      .option('--turn <row>', 'the turn that ends in this row', count)
      .option('--force', 'overwrite edits that clash; they are saved first')
      .action(async (agent: string, { turn, force }: { turn?: number; force?: boolean }) =>
        print(await call(`turn.${direction}`, { agent, seq: turn, force }), (undone) => undoneText(verb, undone)),
      );

  program
    .command('radar [name]')
    .description('list where agents conflict or overlap, with each other and with their base')
    .action(async (agent?: string) => print(await call('radar.list', { agent }), findingsText));
}

function addLandCommands(program: Command): void {
  program
    .command('land <name>')
    .description("commit an agent's work, check the merged result, and move its base there")
    .addOption(new Option('--strategy <strategy>', 'how it joins the base (default: merge)').choices(STRATEGIES))
    .option('--message <text>', 'of the commit (default: the first line of its task)')
    .option('--onto <branch>', 'in place of its base')
    .option('--skip-check', "without the workspace's check")
    .action(async (agent: string, flags: LandFlags) => {
      const landing = call('land.start', { agent, ...flags, message: await readOptionalText(flags.message) });
      print(await landing.catch((error: unknown) => withWayOut(error, agent)), landedText);
    });

  program
    .command('update <name>')
    .description("commit an agent's work and merge its base in")
    .option('--hand-back', 'leave conflicts in its files, and ask it to resolve them')
    .action(async (agent: string, flags: { handBack?: boolean }) =>
      print(await call('land.update', { agent, ...flags }), ({ conflicts }) =>
        conflicts.length > 0 ? `Handed back the conflicts in ${listed(conflicts)}.` : `Updated ${agent}.`,
      ),
    );

  program
    .command('pr <name>')
    .description("commit and push an agent's work, and open a pull request unless it has one")
    .option('--message <text>', 'of the commit and the pull request')
    .option(
      '--archive-on-merge',
      'remove the agent and archive its worktree, without its ignored files, once that is merged',
    )
    .addOption(new Option('--status', 'only look at its checks and reviews').conflicts('send'))
    .option('--send', 'only send the agent its failed checks and comments')
    .action(
      async (
        agent: string,
        { status, send, ...flags }: { status?: boolean; send?: boolean; message?: string; archiveOnMerge?: boolean },
      ) => {
        if (send) return print(await call('pull.send', { agent }), receiptText);
        if (status) return print(await call('pull.refresh', { agent }), agentText);
        print(
          await call('pull.publish', { agent, ...flags, message: await readOptionalText(flags.message) }),
          agentText,
        );
      },
    );
}

function addRaceCommands(program: Command): void {
  program
    .command('race <name>')
    .description('give one task to several agents, each in a worktree from the same commit')
    .requiredOption('--providers <list>', 'separated by commas, each as provider or provider:model')
    .requiredOption('--prompt <text>', 'the task')
    .option('--cwd <dir>', 'inside a trusted workspace', '.')
    .option('--check <command>', "run after each turn (default: the workspace's check)")
    .option('--base <branch>', 'what they start from')
    .addOption(modeOption('their permissions (default: ask)'))
    .addOption(new Option('--view <view>', 'for those that have it').choices(VIEWS))
    .action(async (name: string, { cwd, providers, prompt, ...flags }: RaceFlags) => {
      const entrants = providers.split(',').map((entrant) => {
        const [provider = '', ...model] = entrant.trim().split(':');
        return { provider, model: model.join(':') || undefined };
      });
      print(
        await call('race.start', { ...flags, name, entrants, cwd: absolute(cwd), prompt: await readText(prompt) }),
        agentsText,
      );
    });

  program
    .command('standings <race>')
    .description("compare a race's agents")
    .action(async (race: string) => print(await call('race.standings', { race }), standingsText));

  program
    .command('keep <name>')
    .description('end a race: keep this agent and archive the rest')
    .option('--yes', 'confirm what `rm` would ask')
    .action(async (agent: string, { yes }: { yes?: boolean }) =>
      print(
        await call('race.archiveRest', { agent, confirmed: yes }),
        (removed) => `Archived ${listed(removed.map(({ name }) => name)) || 'nothing'}.`,
      ),
    );
}

function addWorktreeCommands(program: Command): void {
  const workspaceAt = async (dir: string): Promise<string> =>
    (await call('workspace.find', { path: absolute(dir) })).id;

  program
    .command('setup [dir]')
    .description("show a workspace's set-up commands")
    .addOption(new Option('--confirm', 'let them run').conflicts('write'))
    .option('--write', 'write the suggested .muster/workspace.yml')
    .action(async (dir = '.', { confirm, write }: { confirm?: boolean; write?: boolean }) => {
      const workspaceId = await workspaceAt(dir);
      const setup = await call(write ? 'setup.write' : 'setup.read', { workspaceId });
      print(confirm ? await call('setup.confirm', { workspaceId, digest: setup.digest }) : setup, setupText);
    });

  program
    .command('lock [dir]')
    .description("let only one agent at a time write in a workspace's own folder")
    .option('--off', 'unlock it')
    .action(async (dir = '.', { off = false }: { off?: boolean }) => {
      await call('workspace.lock', { workspaceId: await workspaceAt(dir), isLocked: !off });
      print({ isLocked: !off }, () => (off ? 'Unlocked.' : 'Locked.'));
    });

  program
    .command('remake <name>')
    .description("make an agent's worktree again, as it was last saved")
    .action(async (agent: string) => print(await call('worktree.remake', { agent }), agentText));

  const archive = program.command('archive').description('the worktrees of removed agents');
  archive
    .command('ls', { isDefault: true })
    .description('list them')
    .action(async () => print(await call('archive.list', {}), archivesText));
  archive
    .command('restore <name>')
    .description('bring one back, with its agent')
    .action(async (name: string) => print(await call('archive.restore', { archive: name }), agentText));
  archive
    .command('rm <name>')
    .description('delete one for good')
    .action(async (name: string) =>
      print(await call('archive.delete', { archive: name }), (deleted) => `Deleted the archive of ${deleted.name}.`),
    );
}

function withWayOut(error: unknown, agent: string): never {
  if (!(error instanceof MusterError && error.code === 'conflict')) throw error;
  throw new MusterError(
    'conflict',
    `${error.message} \`muster update ${agent} --hand-back\` has the agent resolve it.`,
  );
}

export function addWorkCommands(program: Command): void {
  for (const add of [addChangeCommands, addLandCommands, addRaceCommands, addWorktreeCommands]) add(program);
}
