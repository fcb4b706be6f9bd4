// What the app-server does not report, or can no longer report, read from the thread's file.
import { z } from 'zod';
import { linesFrom, sizeOf } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import type { Answer, Session } from '../provider';
import { MAX_LINE_BYTES } from '../session-files';

const TAIL_BYTES = 2_000_000;

const answersSchema = z.object({
  output: z
    .string()
    .transform(parseJson)
    .pipe(z.object({ answers: z.record(z.string(), z.object({ answers: z.array(z.string()) })) })),
});

/** The payload of the last line that has all these words, among the file's last `bytes`. */
function lastWith(session: Session | undefined, words: string[], bytes = TAIL_BYTES): unknown {
  const path = session?.transcriptPath ?? '';
  const size = sizeOf(path);
  let found = '';
  for (const { text = '' } of size ? linesFrom(path, Math.max(0, size - bytes), MAX_LINE_BYTES) : [])
    if (words.every((word) => text.includes(word))) found = text;
  return (parseJson(found) as { payload?: unknown } | undefined)?.payload;
}

/** The server says that the TUI has answered a question, and not how. */
export function storedAnswer(session: Session | undefined, callId: string): Answer | undefined {
  const given = answersSchema.safeParse(lastWith(session, ['"function_call_output"', callId])).data?.output.answers;
  const answers = Object.entries(given ?? {}).map(([id, answer]) => [id, answer.answers]);
  return given && { decision: 'allow', answers: Object.fromEntries(answers) };
}

export const isStored = (session: Session, clientId: string): boolean =>
  lastWith(session, [JSON.stringify(clientId)], Number.POSITIVE_INFINITY) !== undefined;
