import type { Screen } from '../../keeper/protocol';
import { pasteAndEnter } from '../kit/tui/paste';
import { Terminal } from '../kit/tui/terminal';
import type { Message } from '../provider';
import { type Action, keyFor } from './keys';
import { findLiveSession, type LiveSession, sandboxedSession } from './live-sessions';
import type { Context } from './memory';
import { withMentions } from './mentions';
import { notePasted } from './prompts';
import { readScreen, type ScreenContent } from './screen';

/** A key that was typed this recently may not be on the screen yet. */
export const KEYS_SETTLE_MS = 500;
/** Claude takes the same key within 800 ms for a double press. */
const CLEAR_GAP_MS = 1500;

export type TuiView = ScreenContent & Pick<Screen, 'msSinceKeys' | 'cursorColumn'>;

export function liveSession({ runtime, memory, session }: Context): LiveSession | undefined {
  if (memory.launch.ownRegistry) return sandboxedSession(memory.launch.ownRegistry);
  const pid = runtime.record.processes.terminal?.identity?.pid;
  return findLiveSession(memory.launch.configDir, { pid, sessionId: session?.id });
}

const isIdle = (live: LiveSession | undefined): boolean => live?.status === 'idle' || live?.status === 'shell';

/** The input box of Claude's TUI, which Muster shares with the user. */
export class Composer {
  readonly terminal: Terminal<TuiView>;
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
    this.terminal = new Terminal(context.runtime, (screen) => ({
      ...readScreen(screen, context.memory.launch.isFlat),
      msSinceKeys: screen.msSinceKeys,
      cursorColumn: screen.cursorColumn,
    }));
  }

  keyFor(action: Action): string | undefined {
    return keyFor(this.context.memory.launch.configDir, action);
  }

  /** Pastes a message if that cannot disturb what the user is doing, and otherwise returns why it must wait. */
  paste(message: Message, markSent: () => void): Promise<string | undefined> {
    const { context, terminal } = this;
    return terminal.readAndAct(async (view) => {
      const reason = await this.prepareForPaste(view, message);
      if (reason) return reason;
      const submit = this.keyFor('chat:submit');
      if (!submit) return "Waiting for a key for chat:submit in Claude's keybindings.json";

      const { id, attempt } = message;
      const text = withMentions(message.text, message.attachments);
      context.atomically(() => {
        markSent();
        notePasted(context, id, text);
        Object.assign(context.memory.launch, { emptyAt: Date.now(), isPutBack: false });
      });
      // Enter after a backslash is a new line, and after a word that starts with @ it picks a file.
      const padded = /(\\|@\S*|@".*")$/.test(text) ? `${text} ` : text;
      await terminal.press(pasteAndEnter(padded, true, submit), attempt === 0 ? id : `${id}:${attempt}`);
      return undefined;
    });
  }

  /** Whether it holds only a prompt that Claude restored and Muster has: it was empty, and no key has come since. */
  holdsRestoredPrompt({ composer, msSinceKeys }: TuiView): boolean {
    const { isPutBack = false, emptyAt = 0 } = this.context.memory.launch;
    return isPutBack && composer === 'draft' && msSinceKeys > Date.now() - emptyAt;
  }

  /** Clears such a prompt, and says whether there was one. Call it with the user's keys held. */
  async clearRestoredPrompt(view: TuiView): Promise<boolean> {
    if (!this.holdsRestoredPrompt(view)) return false;
    // No binding changes what Ctrl+C does to a draft, but in a turn it interrupts.
    if (isIdle(liveSession(this.context))) await this.pressOnce('\x03');
    return true;
  }

  /** For a key that means something else when it comes twice: Ctrl+C exits, and Esc opens the rewind menu. */
  private async pressOnce(key: string): Promise<void> {
    const { launch } = this.context.memory;
    if (Date.now() - (launch.clearedAt ?? 0) < CLEAR_GAP_MS) return;
    this.context.atomically(() => Object.assign(launch, { clearedAt: Date.now() }));
    await this.terminal.press(key);
  }

  /** Clears away what is not the user's, and returns why the message must wait, if it must. */
  private async prepareForPaste(view: TuiView, { isSteer }: Message): Promise<string | undefined> {
    const live = liveSession(this.context);
    const isTyping = view.msSinceKeys < KEYS_SETTLE_MS;
    const close = view.isLimitMenu && live?.status === 'waiting' && this.keyFor('select:cancel');
    if (close) {
      if (!isTyping) await this.pressOnce(close);
      return "Closing Claude's usage limit menu";
    }
    if (live?.status === 'waiting' || !view.composer) return 'Waiting for a dialog in the terminal to close';
    if (live?.status === undefined) return 'Waiting for Claude to say that it is idle';
    // Should a dialog open before the paste lands, Claude queues the text and leaves the dialog alone.
    const maySteer = isSteer && this.context.memory.launch.asks.length === 0;
    if (!isIdle(live) && !maySteer) return 'Waiting for Claude to finish';
    if (await this.clearRestoredPrompt(view)) return 'Clearing the prompt that Claude put back';
    if (view.composer === 'draft') return 'Waiting for you to send or clear your draft in the terminal';
    return isTyping ? 'Waiting for you to finish typing' : undefined;
  }
}
