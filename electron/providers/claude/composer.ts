import { inert } from '../../../shared/text';
import { pasteAndEnter } from '../paste';
import type { Message } from '../provider';
import { findLiveSession, type LiveSession } from './live-sessions';
import { type Context, recall } from './memory';
import { readScreen } from './screen';

/** A key that was typed this recently may not be on the screen yet. */
const KEYS_SETTLE_MS = 500;
const MAX_UNCONFIRMED = 20;

/** Enough of a text to know it again after Claude has changed its white space. */
const gistOf = (text: string): string => inert(text.slice(0, 2000)).replace(/\s+/g, '').slice(0, 200);

/** Claude reads a file that a prompt mentions. */
export const withMentions = (text: string, paths: string[]): string =>
  [text, ...paths.map((path) => `@"${path}"`)].join('\n');

export function liveSession(context: Context): LiveSession | undefined {
  const pid = context.runtime.record.processes.terminal?.identity?.pid;
  return findLiveSession(recall(context).launch.configDir, { pid, sessionId: context.session?.id });
}

/** Whether a prompt that Claude reports is one that Muster pasted. If so, that message is delivered. */
export function confirmPasted(context: Context, prompt: string, { isInFile }: { isInFile: boolean }): boolean {
  const memory = recall(context);
  const gist = gistOf(prompt);
  // Claude reports a command under its main name, and turns the path of an image into the image.
  const isChanged = (id: string, isCommand: boolean): boolean =>
    id === context.sent?.id && (isCommand ? prompt.startsWith('/') : prompt.includes('[Image'));
  const pasted = memory.pasted.findLast((entry) => entry.gist === gist || isChanged(entry.id, entry.isCommand));
  if (!pasted) return false;
  if (isInFile) memory.pasted = memory.pasted.filter((entry) => entry !== pasted);
  context.emit({ type: 'delivered', messageId: pasted.id });
  return true;
}

/**
 * Pastes a message if that cannot hurt what the person is doing, and otherwise says why not. Their keys are held from
 * before the look at the screen until the paste is written, so that none can land in between.
 */
export async function paste(context: Context, message: Message, markSent: () => void): Promise<string | undefined> {
  const { link, terminal } = context.runtime;
  const memory = recall(context);
  const { launch } = memory;
  const { id, isSteer } = message;
  const text = withMentions(message.text, message.attachments);
  link.tell('holdKeys', terminal);
  try {
    const screen = await link.call('screen', terminal);
    const { composer } = readScreen(screen);
    const status = liveSession(context)?.status;
    if (status === 'waiting' || composer === undefined) return 'Waiting for a dialog in the terminal to close';
    if (status === undefined) return 'Waiting for Claude to say that it is idle';
    // Should a dialog open before the paste lands, Claude queues the text and leaves the dialog alone.
    const maySteer = isSteer && launch.asks.length === 0;
    if (status !== 'idle' && status !== 'shell' && !maySteer) return 'Waiting for Claude to finish';
    if (composer === 'draft' && launch.hasInterrupted && screen.msSinceKeys > Date.now() - (launch.pastedAt ?? 0)) {
      // The person has not touched a key since Muster's own paste, so this is that prompt, put back.
      launch.hasInterrupted = false;
      await link.call('write', { ...terminal, data: '\x03' });
      return 'Clearing the interrupted prompt';
    }
    if (composer === 'draft') return 'Waiting for you to send or clear your draft in the terminal';
    if (screen.msSinceKeys < KEYS_SETTLE_MS) return 'Waiting for you to finish typing';

    context.atomically(() => {
      markSent();
      memory.pasted = [
        ...memory.pasted.slice(-MAX_UNCONFIRMED),
        { id, gist: gistOf(text), isCommand: text.startsWith('/') },
      ];
      Object.assign(launch, { pastedAt: Date.now(), hasInterrupted: false });
    });
    // Enter after a backslash is a new line, and after a word that starts with @ it picks a file.
    const safe = /(\\|@\S*|@".*")$/.test(text) ? `${text} ` : text;
    await link.call('write', { ...terminal, operationId: id, data: pasteAndEnter(safe, true) });
    return undefined;
  } finally {
    link.tell('releaseKeys', terminal);
  }
}
