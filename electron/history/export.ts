import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { senderName } from '../../shared/address';
import type { CommandParams } from '../../shared/commands';
import { MusterError } from '../../shared/errors';
import { inOrder, type Row } from '../../shared/row';
import { rowText } from '../../shared/row-wording';
import { excerpt, fenced } from '../../shared/text';
import { TOOL_VERBS } from '../../shared/wording';
import type { History } from './history';

function markdownOf(row: Row, detail: string | undefined): string {
  switch (row.kind) {
    case 'message':
      return `## ${senderName(row.from)}\n\n${row.text}`;
    case 'said':
      return row.text;
    case 'thought':
    case 'note':
      return row.text.replace(/^/gm, '> ');
    case 'tool': {
      const output = detail ? `\n\n${fenced(detail, row.tool === 'edit' ? 'diff' : '')}` : '';
      return `**${TOOL_VERBS[row.tool].past.replace(':', '')}**${row.state === 'ok' ? '' : ` (${row.state})`}\n\n${fenced(row.title)}${output}`;
    }
    case 'turn':
      return `*${excerpt(rowText({ ...row, checkpoint: undefined }).slice(3), 2000)}*`;
  }
}

/** Writes page by page, so a transcript of any length fits in memory. Returns the number of rows. */
export async function exportTranscript(
  history: History,
  { source, format, path }: CommandParams<'history.export'>,
): Promise<number> {
  const record = 'agent' in source ? history.around.work.archives.recordOf(source.agent) : undefined;
  const { title, provider, cwd, sessionId } =
    'session' in source
      ? await history.find(source.session)
      : { ...record, title: record?.name, sessionId: record?.sessions.at(-1)?.id };
  let count = 0;
  async function* parts(): AsyncGenerator<string> {
    yield format === 'json'
      ? `${JSON.stringify({ title, provider, cwd, sessionId }).slice(0, -1)},"rows":[`
      : `# ${title}\n\n${provider} in ${cwd}\n`;
    for (let from: number | undefined = 0; from !== undefined; ) {
      const { rows, details, hasLater, before }: Awaited<ReturnType<History['read']>> = await history.read(
        source,
        { from },
        true,
      );
      for (const row of inOrder(rows)) {
        const detail = details.get(row.seq);
        yield format === 'json'
          ? `${count > 0 ? ',' : ''}\n${JSON.stringify({ ...row, detail })}`
          : `\n${markdownOf(row, detail)}\n`;
        count++;
      }
      from = hasLater ? before : undefined;
    }
    if (format === 'json') yield '\n]}\n';
  }
  const partial = `${path}.${process.pid}.partial`;
  try {
    await pipeline(parts, createWriteStream(partial, { mode: 0o600 }));
    await rename(partial, path);
    return count;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => {});
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new MusterError('invalid', `${path} cannot be written (${code}).`) : error;
  }
}
