import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { senderName } from '../../../shared/contract/address';
import { inOrder } from '../../../shared/contract/agents/rows';
import type { Row } from '../../../shared/contract/agents/transcript';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { answerText, approvalWord, callVerb, rowText } from '../../../shared/format/row-wording';
import { TOOL_VERBS } from '../../../shared/format/wording';
import { excerpt, fenced } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import { recordOf } from '../archives/record-of';
import type { OutsideSessions } from './outside-sessions';
import type { Page, TranscriptReader } from './transcript-reader';

interface ExportDeps {
  agents: Agents;
  outsideSessions: OutsideSessions;
  reader: TranscriptReader;
}

function markdownOf(row: Row, detail: string | undefined): string {
  switch (row.kind) {
    case 'message':
      return `## ${senderName(row.from)}\n\n${row.text}`;
    case 'said':
      return row.approval ? rowText(row) : row.text;
    case 'thought':
    case 'note':
      return (row.approval ? rowText(row) : row.text).replace(/^/gm, '> ');
    case 'tool': {
      const output = detail && fenced(detail, row.tool === 'edit' ? 'diff' : '');
      const word = approvalWord(row);
      const verb = (word ? callVerb(row) : TOOL_VERBS[row.tool].past).replace(':', '');
      const state = word ?? row.state;
      const heading = `**${verb}**${state === 'ok' ? '' : ` (${state})`}`;
      return [heading, fenced(row.title), answerText(row), output].filter(Boolean).join('\n\n');
    }
    case 'turn':
      return `*${excerpt(rowText({ ...row, checkpoint: undefined }).slice(3), 2000)}*`;
  }
}

/** Writes page by page, so a transcript of any length fits in memory. Returns the number of rows. */
export async function exportTranscript(
  { agents, outsideSessions, reader }: ExportDeps,
  { source, format, path }: CommandParams<'history.export'>,
): Promise<number> {
  const record = 'agent' in source ? recordOf(agents, source.agent) : undefined;
  const { title, provider, cwd, sessionId } =
    'session' in source
      ? await outsideSessions.find(source.session)
      : { ...record, title: record?.name, sessionId: record?.sessions.at(-1)?.id };
  let count = 0;
  async function* parts(): AsyncGenerator<string> {
    yield format === 'json'
      ? `${JSON.stringify({ title, provider, cwd, sessionId }).slice(0, -1)},"rows":[`
      : `# ${title}\n\n${provider} in ${cwd}\n`;
    for (let from: number | undefined = 0; from !== undefined; ) {
      const { rows, details, hasLater, before }: Page = await reader.read(source, { from }, true);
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
