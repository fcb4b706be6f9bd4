import type { Command } from 'commander';
import type { DiskGroup } from '../../shared/contract/disk/schemas';
import { MusterError } from '../../shared/contract/errors';
import {
  bytesText,
  type Cleanable,
  cleanablesOf,
  cleanedText,
  lastCleanUpText,
  totalBytes,
} from '../../shared/format/disk-wording';
import { absolute } from './arguments';
import { call } from './connection';
import { table } from './format';
import { print, printAside } from './output';

async function usageIn(dir: string | undefined): Promise<DiskGroup[]> {
  const workspace = dir === undefined ? undefined : await call('workspace.find', { path: absolute(dir) });
  return call('disk.usage', { workspaceId: workspace?.id });
}

function usageText(groups: DiskGroup[]): string {
  const rows = groups.flatMap(({ name, kinds }) =>
    kinds.map(({ label, bytes }, at) => [at === 0 ? name : '', label, bytesText(bytes)]),
  );
  return table([['WORKSPACE', 'WHAT', 'SIZE'], ...rows, ['In all', '', bytesText(totalBytes(groups))]]);
}

const itemText = ({ cleanUp: { id, effect, losses }, group, kind, name, bytes }: Cleanable): string =>
  [
    `${id}  ${group} › ${kind} › ${name}, ${bytesText(bytes)}`,
    `  ${effect}`,
    ...losses.map((loss) => `  Would be lost: ${loss}`),
  ].join('\n');

const section = (title: string, items: Cleanable[]): string[] =>
  items.length > 0 ? [[title, ...items.map(itemText)].join('\n')] : [];

const isSuggested = ({ cleanUp }: Cleanable): boolean => cleanUp.isSuggested;

function cleanablesText(items: Cleanable[]): string {
  const sections = [
    ...section('`muster clean --yes` removes these, and nothing is lost:', items.filter(isSuggested)),
    ...section(
      'These go only if you name them, with `muster clean ID…`:',
      items.filter((item) => !isSuggested(item)),
    ),
  ];
  return sections.join('\n\n') || 'There is nothing to clean up.';
}

async function list(items: Cleanable[]): Promise<void> {
  const { last } = await call('disk.lastCleanUp', {});
  if (last) printAside(lastCleanUpText(last));
  print(items, cleanablesText);
}

async function clean(ids: string[]): Promise<void> {
  const cleaned = await call('disk.clean', { ids });
  print(cleaned, cleanedText);
  if (cleaned.kept.length > 0) process.exitCode = 1;
}

export function addDiskCommands(program: Command): void {
  program
    .command('disk [dir]')
    .description('show the disk space that worktrees, checkpoints and archives take, by workspace')
    .action(async (dir?: string) => print(await usageIn(dir), usageText));

  program
    .command('clean [id...]')
    .description('list what can be cleaned up, or remove the listed items with these ids')
    .option('--cwd <dir>', "list only this workspace's")
    .option('--yes', 'remove those with which nothing is lost')
    .action(async (ids: string[], { cwd, yes }: { cwd?: string; yes?: boolean }) => {
      if (ids.length > 0 && (yes || cwd !== undefined))
        throw new MusterError('usage', 'Ids name exactly what goes, so give them without --yes and --cwd.');
      if (ids.length > 0) return clean(ids);
      const items = cleanablesOf(await usageIn(cwd));
      if (!yes) return list(items);
      const suggested = items.filter(isSuggested);
      for (const item of suggested) printAside(itemText(item));
      return clean(suggested.map(({ cleanUp }) => cleanUp.id));
    });
}
