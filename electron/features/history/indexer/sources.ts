// What the index knows of each transcript and session file that it has read.
import { statSync } from 'node:fs';
import { z } from 'zod';
import { excerpt } from '../../../../shared/util/text';
import { builtIn } from '../../../providers/registry';
import {
  type SessionFacts,
  type SessionFile,
  type SessionFiles,
  sessionFileSchema,
} from '../../../providers/session-files';
import { type SessionInfo, type SessionRoot, sessionInfoSchema } from '../protocol';
import { readForwards, readHead } from '../session-reader';
import { indexedAgentSchema } from './agent-rows';

const TAIL_BYTES = 256_000;
const TITLE_CHARS = 120;

const positionSchema = z.object({
  id: z.number(),
  /** Entries up to here cannot change any more, so the next read starts here. */
  cursor: z.number(),
});

const agentSourceSchema = positionSchema.extend({ agent: indexedAgentSchema });
export type AgentSource = z.infer<typeof agentSourceSchema>;

const fileSourceSchema = positionSchema.extend({
  session: sessionInfoSchema.extend({ file: sessionFileSchema }),
  /** How much of the file is searched. Of an adopted session, that is only the part from before the adoption. */
  size: z.number(),
  indexedSize: z.number(),
  inode: z.number(),
  /** An agent has this session. */
  isOwned: z.boolean(),
});
export type FileSource = z.infer<typeof fileSourceSchema>;

export const sourceSchema = z.union([fileSourceSchema, agentSourceSchema]);
export type Source = z.infer<typeof sourceSchema>;

export const filesOf = (provider: string): SessionFiles => builtIn(provider)?.sessionFiles as SessionFiles;

export const keyOf = (source: Source): string =>
  'agent' in source ? source.agent.id : `${source.session.root} ${source.session.sessionId}`;

export function applyFacts(session: SessionInfo, { title, model, permissions }: SessionFacts): void {
  Object.assign(
    session,
    title && { title: excerpt(title, TITLE_CHARS) },
    model && { model },
    permissions && { permissions },
  );
}

/** Reads only the two ends of the file. */
export function describeFile(root: SessionRoot, file: SessionFile): FileSource['session'] {
  const opened = { files: filesOf(root.provider), file };
  const { size, mtimeMs } = statSync(file.path);
  const { cwd, firstPrompt = '', parentId = file.parentId, ...facts } = readHead(opened);
  const session = {
    ...root,
    sessionId: file.id,
    file: { ...file, parentId },
    cwd,
    title: excerpt(firstPrompt, TITLE_CHARS),
    updatedAt: Math.round(mtimeMs),
  };
  applyFacts(session, facts);
  applyFacts(session, readForwards({ ...opened, cwd }, Math.max(0, size - TAIL_BYTES), () => false).facts);
  return session;
}
