import { type Command, Option } from 'commander';
import type { Agent } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { Proposal, Setup, SetupLines } from '../../shared/contract/worktrees/schemas';
import {
  describeMissingTools,
  describeReplaced,
  proposedLines,
  SETUP_LINES,
  setupLines,
} from '../../shared/format/setup-lines';
import { setupFields } from '../../shared/format/work-wording';
import { absolute, pairs } from './arguments';
import { call } from './connection';
import { table } from './format';
import { print, printAside, wantsJson } from './output';

interface SetupFlags {
  confirm?: boolean;
  write?: boolean;
  propose?: boolean;
  accept?: boolean;
  none?: boolean;
  set?: Record<string, string>;
}

const NOTHING_TO_PROPOSE = 'There is nothing in this folder to propose commands from.';

const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

const proposalText = ({ file, missingTools }: Proposal): string =>
  paragraphs(table(setupFields(file)), missingTools.length > 0 && describeMissingTools(missingTools));

function setupText(setup: Setup): string {
  const { path, source, file, isConfirmed, proposal } = setup;
  if (proposal)
    return paragraphs(
      `There is no ${path}. Muster proposes:`,
      proposalText(proposal),
      '--accept keeps it in Muster. Add --set LINE=TEXT to change a line, or --write to write the file instead.',
    );
  if (!file) return `There is no ${path}.`;
  const commands = table(setupFields(file));
  if (source === 'file')
    return paragraphs(`${path} is ${isConfirmed ? 'confirmed' : 'not confirmed'}.`, commands, describeReplaced(setup));
  return commands ? paragraphs('This set-up is kept in Muster.', commands) : 'You chose no set-up for this workspace.';
}

function changedLines(set: Record<string, string> = {}): SetupLines {
  const changes = Object.entries(set).map(([name, text]) => [name.toLowerCase(), text] as const);
  const [unknown] = changes.find(([name]) => !SETUP_LINES.some((line) => line === name)) ?? [];
  if (unknown)
    throw new MusterError('usage', `There is no line "${unknown}"; the lines are ${SETUP_LINES.join(', ')}.`);
  return Object.fromEntries(changes);
}

async function requireProposal(workspaceId: string): Promise<Proposal> {
  const { proposal } = await call('setup.propose', { workspaceId });
  if (!proposal) throw new MusterError('nothing-to-do', NOTHING_TO_PROPOSE);
  return proposal;
}

/** `--set` alone changes what is kept. It accepts no proposed line that the user did not ask for. */
async function applyFlags(workspaceId: string, { confirm, write, accept, none, set }: SetupFlags): Promise<Setup> {
  const changes = changedLines(set);
  const isSaved = accept || none || set;
  if (write && !isSaved) return call('setup.write', { workspaceId });
  const setup = await call('setup.read', { workspaceId });
  const { digest } = setup;
  if (!isSaved) return confirm ? call('setup.confirm', { workspaceId, digest }) : setup;
  const proposal = accept ? (setup.proposal ?? (await requireProposal(workspaceId))) : undefined;
  const lines = none ? {} : { ...setupLines(setup.file), ...(proposal && proposedLines(proposal)), ...changes };
  return call('setup.save', { workspaceId, digest, lines, toFile: write });
}

export function addSetupCommand(program: Command): void {
  const changing = ['write', 'accept', 'set'];
  program
    .command('setup [dir]')
    .description("show or change a workspace's set-up commands; with none yet, show those that Muster proposes")
    .addOption(new Option('--confirm', "let the file's commands run").conflicts([...changing, 'none']))
    .addOption(new Option('--propose', 'only show the proposal').conflicts([...changing, 'none', 'confirm']))
    .option('--accept', 'keep the proposal in Muster')
    .option('--set <line=text>', `change ${SETUP_LINES.join(', ')}; empty text removes the line; repeatable`, pairs)
    .addOption(new Option('--none', 'use no set-up, and propose none').conflicts(changing))
    .option('--write', 'write .muster/workspace.yml, from what is kept or else from the proposal')
    .action(async (dir = '.', flags: SetupFlags) => {
      const { id } = await call('workspace.find', { path: absolute(dir) });
      if (flags.propose) print(await requireProposal(id), proposalText);
      else print(await applyFlags(id, flags), setupText);
    });
}

/** For the user at a terminal, whose agent got a worktree that nothing has set up. */
export async function hintAtSetup({ workspaceId, git, host }: Agent): Promise<void> {
  if (wantsJson || !process.stderr.isTTY || !git?.worktree || host) return;
  // An agent may not read the set-up.
  const setup = await call('setup.read', { workspaceId }).catch(() => undefined);
  if (setup?.proposal) printAside('Nothing set up its worktree. `muster setup` proposes commands that would.');
}
