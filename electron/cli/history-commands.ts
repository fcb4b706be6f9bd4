import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { sameName } from '../../shared/contract/address';
import { VIEWS } from '../../shared/contract/agents/constants';
import type { CommandInput } from '../../shared/contract/command';
import { EXPORT_FORMATS, type ExportFormat, formatOf } from '../../shared/contract/history/formats';
import type { Hit, OutsideSession } from '../../shared/contract/history/schemas';
import { dayAndTime } from '../../shared/format/wording';
import { counted, excerpt, stripControlChars } from '../../shared/util/text';
import { modeOption } from './agent-commands';
import { absolute, count, paths, pointInTime, readOptionalText, readText } from './arguments';
import { call } from './connection';
import { agentText, table } from './format';
import { print, wantsJson } from './output';

interface FilterFlags {
  cwd?: string;
  provider?: string;
  since?: number;
  until?: number;
  limit?: number;
}

type AdoptFlags = Omit<CommandInput<'history.adopt'>, 'session' | 'addDirs'> & { addDir?: string[] };

const withFilters = (command: Command, usualLimit: number): Command =>
  command
    .option('--cwd <dir>', 'only what ran in this folder, below it, or in its worktrees', absolute)
    .option('--provider <provider>', "the agent's provider")
    .option('--since <when>', 'a date, or an age such as 7d or 12h', pointInTime)
    .option('--until <when>', 'a date or an age; a date means the start of that day', pointInTime)
    .option('--limit <count>', `at most this many, newest first (default: ${usualLimit})`, count);

function sessionsText(sessions: OutsideSession[]): string {
  const rows = sessions.map(({ sessionId, provider, updatedAt, live, isArchived, cwd, title }) => [
    sessionId,
    provider,
    dayAndTime(updatedAt),
    live ? 'live' : isArchived ? 'archived' : '',
    cwd,
    excerpt(title, 60),
  ]);
  const head = ['SESSION', 'PROVIDER', 'LAST USED', 'STATE', 'FOLDER', 'TITLE'];
  return rows.length > 0 ? table([head, ...rows]) : 'No sessions were made outside Muster.';
}

const hitsText = (hits: Hit[]): string =>
  hits
    .map(
      ({ agent, sessionId, provider, at, snippet }) =>
        `${agent ?? sessionId} · ${provider} · ${dayAndTime(at)}\n  ${snippet}`,
    )
    .join('\n') || 'Nothing matches.';

async function exportTranscript(
  name: string,
  { output, format }: { output?: string; format?: ExportFormat },
): Promise<void> {
  const known = await Promise.all([call('agent.list', {}), call('archive.list', {})]);
  const isAgent = known.flat().some((agent) => agent.id === name || sameName(agent.name, name));
  const source = isAgent ? { agent: name } : { session: name };
  if (output) {
    const written = await call('history.export', { source, format: format ?? formatOf(output), path: output });
    return print(written, ({ rows, path }) => `Wrote ${counted(rows, 'row')} to ${path}.`);
  }
  const folder = await mkdtemp(join(tmpdir(), 'muster-export-'));
  try {
    const { path } = await call('history.export', {
      source,
      format: wantsJson ? 'json' : (format ?? 'markdown'),
      path: join(folder, 'transcript'),
    });
    for await (const text of createReadStream(path, 'utf8'))
      if (!process.stdout.write(process.stdout.isTTY ? stripControlChars(text) : text))
        await once(process.stdout, 'drain');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function addHistoryCommands(program: Command): void {
  withFilters(program.command('history'), 500)
    .description('list the sessions that were made outside Muster')
    .action(async (flags: FilterFlags) =>
      print(await call('history.list', { ...flags, complete: true }), sessionsText),
    );

  withFilters(program.command('search <text...>'), 50)
    .description('find rows in every transcript that have all the words, and each "phrase in quotes"')
    .action(async (words: string[], flags: FilterFlags) => {
      const text = await readText(words.join(' '));
      print(await call('history.search', { ...flags, text, complete: true }), hitsText);
    });

  program
    .command('adopt <session> [args...]')
    .description("continue an outside session in Muster; after -- come the CLI's extra arguments")
    .option('--name <name>', "the agent's name (default: made from the title)")
    .addOption(new Option('--view <view>', 'how it is shown').choices(VIEWS))
    .addOption(modeOption('its permissions, whatever they were before (default: ask)'))
    .option('--prompt <text>', 'its next message')
    .option('--model <model>', "one of its provider's models")
    .option('--effort <effort>', "the model's reasoning effort")
    .option('--account <account>', 'one of `muster account`')
    .option('--add-dir <dir>', 'another folder that it may use; repeatable', paths)
    .option('--fork', 'continue in a copy, and leave the session as it is')
    .option('--unarchive', "take it out of the provider's archive")
    .action(async (session: string, args: string[], { prompt, addDir, ...flags }: AdoptFlags) =>
      print(
        await call('history.adopt', {
          ...flags,
          session,
          args,
          addDirs: addDir,
          prompt: await readOptionalText(prompt),
        }),
        agentText,
      ),
    );

  program
    .command('mirror <session>')
    .description('put a session that runs elsewhere on the roster again')
    .action(async (session: string) => print(await call('history.mirror', { session }), agentText));

  program
    .command('export <name>')
    .description('print the whole transcript of an agent or an outside session')
    .option('--output <file>', 'write it there; the extension .json chooses JSON', absolute)
    .addOption(new Option('--format <format>', "by default, chosen by the file's extension").choices(EXPORT_FORMATS))
    .action(exportTranscript);
}
