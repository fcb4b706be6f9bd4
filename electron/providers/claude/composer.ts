import type { Screen } from '../../keeper/protocol';
import { bracketedPaste } from '../kit/tui/paste';
import type { Message } from '../provider';
import { type Action, keyFor } from './keys';
import { findLiveSession, type LiveSession } from './live-sessions';
import { type Context, recall } from './memory';
import { notePasted } from './prompts';
import { readScreen, type Shown } from './screen';

/** A key that was typed this recently may not be on the screen yet. */
export const KEYS_SETTLE_MS = 500;
/** Claude takes the same key within 800 ms for a double press. */
const CLEAR_GAP_MS = 1500;

export type Seen = Shown & Pick<Screen, 'msSinceKeys' | 'cursorColumn'>;

/** Claude reads a file that a prompt mentions. */
export const withMentions = (text: string, paths: string[]): string =>
  [text, ...paths.map((path) => `@"${path}"`)].join('\n');

export function liveSession(context: Context): LiveSession | undefined {
  const pid = context.runtime.record.processes.terminal?.identity?.pid;
  return findLiveSession(recall(context).launch.configDir, { pid, sessionId: context.session?.id });
}

export const userKey = (context: Context, action: Action): string | undefined =>
  keyFor(recall(context).launch.configDir, action);

export const press = (context: Context, data: string): Promise<void> =>
  context.runtime.link.call('write', { ...context.runtime.terminal, data });

export async function see(context: Context): Promise<Seen> {
  const screen = await context.runtime.link.call('screen', context.runtime.terminal);
  return {
    ...readScreen(screen, recall(context).launch.isFlat),
    msSinceKeys: screen.msSinceKeys,
    cursorColumn: screen.cursorColumn,
  };
}

/** Holds the user's keys from before a look at the screen until `work` is done, so that none can land in between. */
export async function withKeysHeld<T>(context: Context, work: (seen: Seen) => Promise<T>): Promise<T> {
  const { link, terminal } = context.runtime;
  link.notify('holdKeys', terminal);
  try {
    return await work(await see(context));
  } finally {
    link.notify('releaseKeys', terminal);
  }
}

/** Whether the composer holds only what Claude put back and Muster has kept: it was empty, and no key has come since. */
export function holdsPutBack(context: Context, { composer, msSinceKeys }: Seen): boolean {
  const { isPutBack = false, emptyAt = 0 } = recall(context).launch;
  return isPutBack && composer === 'draft' && msSinceKeys > Date.now() - emptyAt;
}

/** Clears the composer of what was put back, and says whether there was any. Call it with the user's keys held. */
export async function clearPutBack(context: Context, seen: Seen): Promise<boolean> {
  if (!holdsPutBack(context, seen)) return false;
  // No binding changes what Ctrl+C does to a draft, but in a turn it interrupts.
  if (isResting(liveSession(context))) await pressOnce(context, '\x03');
  return true;
}

/** For a key that means something else when it comes twice: Ctrl+C exits, and Esc opens the rewind menu. */
async function pressOnce(context: Context, key: string): Promise<void> {
  const { launch } = recall(context);
  if (Date.now() - (launch.clearedAt ?? 0) < CLEAR_GAP_MS) return;
  context.atomically(() => Object.assign(launch, { clearedAt: Date.now() }));
  await press(context, key);
}

const isResting = (live: LiveSession | undefined): boolean => live?.status === 'idle' || live?.status === 'shell';

/** Pastes a message if that cannot hurt what the user is doing, and otherwise says why not. */
export function paste(context: Context, message: Message, markSent: () => void): Promise<string | undefined> {
  return withKeysHeld(context, async (seen) => {
    const { launch } = recall(context);
    const reason = await makeRoom(context, seen, message);
    const submit = userKey(context, 'chat:submit');
    if (reason) return reason;
    if (!submit) return "Waiting for a key for chat:submit in Claude's keybindings.json";

    const { id, attempt } = message;
    const text = withMentions(message.text, message.attachments);
    context.atomically(() => {
      markSent();
      notePasted(context, id, text);
      Object.assign(launch, { emptyAt: Date.now(), isPutBack: false });
    });
    // Enter after a backslash is a new line, and after a word that starts with @ it picks a file.
    const data = bracketedPaste(/(\\|@\S*|@".*")$/.test(text) ? `${text} ` : text) + submit;
    const operationId = attempt === 0 ? id : `${id}:${attempt}`;
    await context.runtime.link.call('write', { ...context.runtime.terminal, operationId, data });
    return undefined;
  });
}

/** Clears away what is not the user's, and returns why the message must wait, if it must. */
async function makeRoom(context: Context, seen: Seen, { isSteer }: Message): Promise<string | undefined> {
  const { launch } = recall(context);
  const live = liveSession(context);
  const isTyping = seen.msSinceKeys < KEYS_SETTLE_MS;
  const close = seen.isLimitMenu && live?.status === 'waiting' && userKey(context, 'select:cancel');
  if (close) {
    if (!isTyping) await pressOnce(context, close);
    return "Closing Claude's menu for its limit";
  }
  if (live?.status === 'waiting' || !seen.composer) return 'Waiting for a dialog in the terminal to close';
  if (live?.status === undefined) return 'Waiting for Claude to say that it is idle';
  // Should a dialog open before the paste lands, Claude queues the text and leaves the dialog alone.
  if (!isResting(live) && !(isSteer && launch.asks.length === 0)) return 'Waiting for Claude to finish';
  if (await clearPutBack(context, seen)) return 'Clearing the prompt that Claude put back';
  if (seen.composer === 'draft') return 'Waiting for you to send or clear your draft in the terminal';
  return isTyping ? 'Waiting for you to finish typing' : undefined;
}
