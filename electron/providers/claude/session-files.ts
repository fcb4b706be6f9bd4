import { join } from 'node:path';
import { z } from 'zod';
import { typedMessage } from '../../../shared/contract/agents/rows';
import { namesIn } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import { lookUp } from '../kit/look-up';
import { optionalText } from '../kit/schemas';
import type { SessionEvent, SessionFile, SessionFiles, SessionOwner } from '../session-files';
import { liveSessions } from './live-sessions';
import { asRecord, type Entry, entriesOf } from './records';
import { configDirOf, findSessionFile } from './session';
import { sessionIdSchema } from './stream';

const STATES: Record<string, SessionOwner['state']> = {
  idle: 'idle',
  shell: 'idle',
  busy: 'working',
  waiting: 'blocked',
};

/** Most of a file's bytes are in these, and parsing them would be most of the time. */
const BOOKKEEPING = /^\{"type":"(api-request|file-history)|^\{[^{]*\{"type":"(prompt_snapshot|skill_listing)"/;

const factsSchema = z.object({
  cwd: optionalText,
  permissionMode: optionalText,
  aiTitle: optionalText,
  customTitle: optionalText,
  message: z.object({ model: optionalText, stop_reason: optionalText }).catch({}),
});

const stemsIn = (folder: string): string[] => namesIn(folder).flatMap((name) => /^(.+)\.jsonl$/.exec(name)?.[1] ?? []);

function filesIn(project: string): SessionFile[] {
  const names = new Set(namesIn(project));
  return stemsIn(project).flatMap((id) => {
    const folder = join(project, id, 'subagents');
    const subagents = (names.has(id) ? stemsIn(folder) : []).map((stem) => ({
      id: `${id}:${stem}`,
      path: join(folder, `${stem}.jsonl`),
      isArchived: false,
      parentId: id,
    }));
    return [{ id, path: join(project, `${id}.jsonl`), isArchived: false }, ...subagents];
  });
}

function eventsOf(entry: Entry, uuid: string, at: number): SessionEvent[] {
  if (entry.type === 'row') return [{ ...entry, at }];
  if (entry.type === 'end') return [{ ...entry, type: 'turn-ended', key: `turn:${uuid}`, at }];
  const { key, text, isCommand } = entry;
  const message: SessionEvent = { type: 'row', key, at, body: typedMessage(key, text) };
  return isCommand ? [message] : [{ type: 'turn-started', at }, message];
}

export const sessionFiles: SessionFiles = {
  sessionVariable: 'CLAUDE_CODE_SESSION_ID',
  rootOf: configDirOf,
  list: (root) => namesIn(join(root, 'projects')).flatMap((project) => filesIn(join(root, 'projects', project))),

  find(root, id) {
    const path = sessionIdSchema.safeParse(id).success ? findSessionFile(root, id) : undefined;
    return path === undefined ? undefined : { id, path, isArchived: false };
  },

  reader(reading) {
    const memory = {};
    let isNamed = false;
    return (line) => {
      const value = BOOKKEEPING.test(line.slice(0, 300)) ? undefined : parseJson(line);
      const known = factsSchema.safeParse(value).data;
      if (!known) return [];
      const { cwd, permissionMode: permissions, aiTitle, customTitle, message } = known;
      isNamed ||= customTitle !== undefined;
      const title = isNamed ? customTitle : aiTitle;
      const record = asRecord(value);
      if (!record) return [{ type: 'facts', facts: { title, permissions } }];
      const isSidechain = record.isSidechain && !reading.file.parentId;
      const isReply =
        record.type === 'assistant' && !isSidechain && !record.isApiErrorMessage && message.model !== '<synthetic>';
      const ofReply = isReply && {
        model: message.model,
        forkId: record.uuid,
        isAnswered: message.stop_reason === 'end_turn',
      };
      const { uuid, timestamp: at } = record;
      const entries = entriesOf({ ...record, isSidechain }, { ...reading, memory });
      return [
        { type: 'facts', facts: { cwd, permissions, ...ofReply }, at },
        ...entries.flatMap((entry) => eventsOf(entry, uuid, at)),
      ];
    };
  },

  owners: (root) =>
    liveSessions(root).map(({ sessionId, pid, status }) => ({ sessionId, pid, state: lookUp(STATES, status) })),
  foldersToWatch: (root) => [join(root, 'sessions')],
  memoryAt: ({ path }, offset) => ({ offsets: { [path]: offset } }),
};
