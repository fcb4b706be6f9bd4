// Follows each prompt from the TUI's composer into the session's file, and requeues those that do not get there.
import { stripControlChars } from '../../../shared/util/text';
import type { Bookkeeping } from './bookkeeping';
import type { Hook } from './hooks';
import type { Context, PastedMessage } from './memory';
import { withoutPasteTags } from './records';

const MAX_UNCONFIRMED = 20;
const NOT_TAKEN = 'Claude did not take it. A UserPromptSubmit hook may have refused it.';

/** Enough of a text to recognise it after Claude has changed its white space. */
const fingerprintOf = (text: string): string =>
  stripControlChars(text.slice(0, 2000))
    .replace(/\s+|\[Image[^\]]*\]/g, '')
    .slice(0, 200);

/** Claude submits its own notices, such as the end of a background task, as it does a prompt. */
const isNotice = (text: string): boolean => /^<[a-z]+-[a-z-]+[ >]/.test(text);

export function notePasted(context: Context, id: string, text: string): void {
  const { memory } = context;
  const pasted = {
    id,
    fingerprint: fingerprintOf(text),
    isCommand: text.startsWith('/'),
    awaitsQueue: context.isTurnOpen,
  };
  memory.pasted = [...memory.pasted.filter((other) => other.id !== id).slice(-MAX_UNCONFIRMED), pasted];
}

/** The message that Muster pasted, if a prompt that Claude reports is one. */
function findPasted(context: Context, prompt: string): PastedMessage | undefined {
  const fingerprint = fingerprintOf(prompt);
  // Claude reports a command under its main name, and turns the path of an image into the image.
  const isChanged = ({ id, isCommand }: PastedMessage): boolean =>
    id === context.sent?.id && (isCommand ? prompt.startsWith('/') : prompt.includes('[Image'));
  return context.memory.pasted.findLast((entry) => entry.fingerprint === fingerprint || isChanged(entry));
}

function confirm(context: Context, prompt: string): PastedMessage | undefined {
  const pasted = findPasted(context, prompt);
  if (!pasted) return undefined;
  pasted.fingerprint = fingerprintOf(prompt);
  context.emit({ type: 'delivered', messageId: pasted.id });
  return pasted;
}

function forget(context: Context, id: string | undefined): void {
  const { memory } = context;
  memory.pasted = memory.pasted.filter((entry) => entry.id !== id);
}

/** The hook reports a prompt before Claude has taken it, and a hook of the user's or an interruption can still stop it. */
export function promptSubmitted(context: Context, hook: Hook, { opensTurn }: { opensTurn: boolean }): void {
  const { launch } = context.memory;
  const { prompt_id: promptId } = hook;
  const text = withoutPasteTags(hook.prompt ?? '');
  const pasted = confirm(context, text);
  if (!opensTurn) return;
  if (pasted) pasted.awaitsQueue = false;
  if (promptId && promptId !== launch.writtenPromptId && !isNotice(text))
    launch.opening = { promptId, text, messageId: pasted?.id };
}

/** Says where a prompt in the session's file came from. A prompt that Muster pasted has its row already. */
export function promptWritten(context: Context, text: string): { isPasted: boolean; wasQueued: boolean } {
  const { launch } = context.memory;
  const { queued = [] } = launch;
  const index = queued.findIndex((other) => fingerprintOf(other) === fingerprintOf(text));
  if (index >= 0) launch.queued = queued.toSpliced(index, 1);
  const pasted = confirm(context, text);
  forget(context, pasted?.id);
  return { isPasted: pasted !== undefined, wasQueued: index >= 0 };
}

/** Claude has answered the command that Muster pasted with a notice, and writes no prompt for it. */
export function commandRefused(context: Context): void {
  const { sent } = context;
  if (!sent?.text.startsWith('/')) return;
  forget(context, sent.id);
  context.emit({ type: 'delivered', messageId: sent.id });
}

/** The user's hook has refused the turn's prompt, which Claude restores into the composer. */
export function promptRefused(context: Context): void {
  const { launch } = context.memory;
  const id = launch.opening ? launch.opening.messageId : !context.isTurnOpen && context.sent?.id;
  launch.opening = undefined;
  if (!id) return;
  launch.isPutBack = true;
  forget(context, id);
  context.emit({ type: 'turn-started' }, { type: 'delivered', messageId: id });
}

export function followPrompts(context: Context, entry: Bookkeeping): void {
  const { launch } = context.memory;
  if (entry.type === 'user') {
    launch.writtenPromptId = entry.promptId;
    if (launch.opening?.promptId === entry.promptId) launch.opening = undefined;
  }
  if (entry.type !== 'queue-operation') return;
  const text = withoutPasteTags(entry.content);
  const { queued = [] } = launch;
  if (isNotice(text)) return;
  if (entry.operation === 'enqueue') {
    launch.queued = [...queued, text];
    Object.assign(findPasted(context, text) ?? {}, { awaitsQueue: false });
    return;
  }
  if (queued.includes(text)) launch.queued = queued.toSpliced(queued.indexOf(text), 1);
  // A message that the user took out of the queue is their draft.
  if (launch.isPulling) returnQueued(context, text);
  launch.isPulling &&= Boolean(launch.queued?.length);
}

function returnQueued(context: Context, text: string): void {
  const id = findPasted(context, text)?.id;
  forget(context, id);
  context.emit(id ? { type: 'returned', messageId: id } : { type: 'returned', text, isSteer: true });
}

/** Steers that the hook has reported, and that are neither in Claude's queue nor in the session. */
export const unqueuedSteers = (context: Context): PastedMessage[] =>
  context.memory.pasted.filter(
    ({ id, awaitsQueue, isCommand }) => awaitsQueue && !isCommand && id !== context.sent?.id,
  );

/** Whether the file has yet to say what became of a prompt. */
export function hasUnwrittenPrompts(context: Context): boolean {
  const { opening, queued = [] } = context.memory.launch;
  return opening !== undefined || queued.length > 0 || unqueuedSteers(context).length > 0;
}

/** The turn is over, and its file has been read. `isStopped` says that Muster interrupted it. */
export function settlePrompts(context: Context, { isStopped }: { isStopped: boolean }): void {
  const { launch } = context.memory;
  const { opening } = launch;
  launch.opening = undefined;
  // The user's own prompt has no row yet, so when they withdraw it, it stays in the composer.
  if (opening && isStopped && (opening.messageId || !context.isTurnCancelled)) {
    launch.isPutBack = true;
    const { messageId, text } = opening;
    forget(context, messageId);
    context.emit(messageId ? { type: 'returned', messageId } : { type: 'returned', text });
  }
  for (const { id } of unqueuedSteers(context)) {
    launch.isPutBack = true;
    forget(context, id);
    context.emit({ type: 'undelivered', messageId: id, reason: NOT_TAKEN });
  }
}

/** The process has ended, so the prompts that it had not written are lost, and are requeued. */
export function returnUnwritten(context: Context): void {
  const { launch } = context.memory;
  const steers = unqueuedSteers(context);
  for (const { id } of steers) forget(context, id);
  settlePrompts(context, { isStopped: true });
  for (const text of launch.queued?.splice(0) ?? []) returnQueued(context, text);
  for (const { id } of steers) context.emit({ type: 'returned', messageId: id });
}
