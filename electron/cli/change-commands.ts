import { type Command, Option } from 'commander';
import { errorData, MusterError } from '../../shared/contract/errors';
import { count, keyOption, repeated } from './arguments';
import { call } from './connection';
import { print, printAside } from './output';
import { paintPatch } from './style';
import { changesText, findingsText, NO_CHANGES, undoneText, undoPreviewText } from './work-format';

interface UndoFlags {
  turn?: number;
  keep?: string[];
  all?: boolean;
  dryRun?: boolean;
  force?: boolean;
  shared?: boolean;
  now?: boolean;
  key?: string;
}

async function step(direction: 'undo' | 'redo', agent: string, flags: UndoFlags): Promise<void> {
  const { turn, keep, all, dryRun, key, ...consent } = flags;
  const previewing = call('turn.preview', { agent, direction, seq: turn });
  if (dryRun) return print(await previewing, undoPreviewText);
  // A repeated key returns its earlier outcome, even if there is nothing left to undo.
  const preview = key ? await previewing.catch(() => undefined) : await previewing;
  if (!key && preview?.files.some(({ isUnnamed }) => isUnnamed)) printAside(undoPreviewText(preview));
  const target = preview ? { checkpoint: preview.checkpoint, tree: preview.tree } : { seq: turn };
  const stepping = call(`turn.${direction}`, { agent, ...target, ...consent, keep: all ? [] : keep, operationId: key });
  const undone = await stepping.catch((error: unknown) => {
    const { code, message } = errorData(error);
    const risk = preview?.busy.length && !consent.now ? '--now' : '--shared';
    const flag = code === 'conflict' ? '--force' : code === 'needs-confirmation' ? risk : undefined;
    throw flag ? new MusterError(code, `${message} Confirm with ${flag} to go ahead anyway.`) : error;
  });
  print(undone, () => undoneText(direction === 'undo' ? 'Undid' : 'Redid', undone));
}

export function addChangeCommands(program: Command): void {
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

  for (const [direction, description] of [
    ['undo', 'undo the file changes of the last turn that made any'],
    ['redo', 'restore the changes that were last undone'],
  ] as const)
    program
      .command(`${direction} <name>`)
      .description(description)
      .option('--turn <row>', 'the turn that ends in this row', count)
      .option('--dry-run', 'only list the files, and anything that would block it')
      .option('--keep <path>', 'leave this file as it is, named as in the list; repeatable', repeated)
      .addOption(new Option('--all', 'also the files that the turn cannot have changed').conflicts('keep'))
      .option('--force', 'overwrite edits that clash; they are saved first')
      .option('--shared', 'proceed although another agent worked in the same folder during the turn')
      .option('--now', 'proceed although another agent is working in the same folder')
      .addOption(keyOption())
      .action((agent: string, flags: UndoFlags) => step(direction, agent, flags));

  program
    .command('radar [name]')
    .description('list where agents conflict or overlap, with each other and with their base')
    .action(async (agent?: string) => print(await call('radar.list', { agent }), findingsText));
}
