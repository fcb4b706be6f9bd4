import { type Command, Option } from 'commander';
import { type Mode, VIEWS, type View } from '../../shared/contract/agents/constants';
import { MusterError } from '../../shared/contract/errors';
import { listed } from '../../shared/util/text';
import { modeOption } from './agent-commands';
import { absolute, readText } from './arguments';
import { addChangeCommands } from './change-commands';
import { call } from './connection';
import { addDiskCommands } from './disk-commands';
import { agentsText, agentText } from './format';
import { addJobCommands } from './job-commands';
import { addLandCommands } from './land-commands';
import { print, printAside } from './output';
import { addSetupCommand } from './setup-command';
import { archivesText, NEEDS_CONSENT, standingsText } from './work-format';

interface RaceFlags {
  cwd: string;
  providers: string;
  prompt: string;
  check?: string;
  mode?: Mode;
  view?: View;
  base?: string;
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
    .addOption(new Option('--view <view>', 'for the providers that have this view').choices(VIEWS))
    .action(async (name: string, { cwd, providers, prompt, ...flags }: RaceFlags) => {
      const entrants = providers.split(',').map((entrant) => {
        const [provider = '', ...model] = entrant.trim().split(':');
        return { provider, model: model.join(':') || undefined };
      });
      const agents = await call('race.start', {
        ...flags,
        name,
        entrants,
        cwd: absolute(cwd),
        prompt: await readText(prompt),
      });
      print(agents, agentsText);
      const { isGiven, sandbox } = await call('check.consent', { workspaceId: agents[0]?.workspaceId ?? '' });
      if (!isGiven && !sandbox.isAvailable) printAside(NEEDS_CONSENT);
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

  addSetupCommand(program);

  program
    .command('lock [dir]')
    .description("let only one agent at a time write in a workspace's own folder")
    .option('--off', 'unlock it')
    .action(async (dir = '.', { off = false }: { off?: boolean }) => {
      await call('workspace.lock', { workspaceId: await workspaceAt(dir), isLocked: !off });
      print({ isLocked: !off }, () => (off ? 'Unlocked.' : 'Locked.'));
    });

  program
    .command('locate <old-dir> <new-dir>')
    .description("tell Muster where a workspace's folder has moved to")
    .action(async (from: string, to: string) => {
      const all = await call('workspace.list', {});
      const workspace = all.find(({ path }) => path === absolute(from));
      if (!workspace)
        throw new MusterError(
          'not-found',
          `No workspace was at ${absolute(from)}; there are ${listed(all.map(({ path }) => path)) || 'none'}.`,
        );
      print(
        await call('workspace.locate', { workspaceId: workspace.id, path: absolute(to) }),
        ({ name, path }) => `${name} is now at ${path}.`,
      );
    });

  program
    .command('remake <name>')
    .description("make an agent's worktree again, as it was last saved")
    .action(async (agent: string) => print(await call('worktree.remake', { agent }), agentText));

  const archive = program.command('archive').description('removed agents, with their transcripts and worktrees');
  archive
    .command('ls', { isDefault: true })
    .description('list them')
    .action(async () => {
      const [archives, workspaces] = await Promise.all([call('archive.list', {}), call('workspace.list', {})]);
      print(archives, () => archivesText(archives, workspaces));
    });
  archive
    .command('restore <name>')
    .description('bring one back, with its agent')
    .action(async (name: string) => print(await call('archive.restore', { archive: name }), agentText));
  archive
    .command('rm <name>')
    .description('delete one permanently, with its transcript')
    .action(async (name: string) =>
      print(await call('archive.delete', { archive: name }), (deleted) => `Deleted the archive of ${deleted.name}.`),
    );
}

export function addWorkCommands(program: Command): void {
  for (const add of [
    addChangeCommands,
    addLandCommands,
    addRaceCommands,
    addWorktreeCommands,
    addJobCommands,
    addDiskCommands,
  ])
    add(program);
}
