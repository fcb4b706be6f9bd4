// Stops a turn in Claude's TUI, whatever the user's editor mode and keys, without losing a message.

import { waitUpTo } from '../../platform/wait';
import { cannotInterrupt, interruptTurn, type RetryRules } from '../kit/tui/interrupt';
import { bracketedPaste } from '../kit/tui/paste';
import type { Terminal } from '../kit/tui/terminal';
import { type Composer, liveSession, type TuiView } from './composer';
import { type Context, isBusy, type LaunchMemory } from './memory';
import { unqueuedSteers } from './prompts';

/** Vim's insert mode, a list of completions and a dialog each take a press of their own. */
const MAX_PRESSES = 4;
/** Longer than the 800 ms within which a second Esc clears the composer. */
const PRESS_GAP_MS = 1200;
const LAST_WAIT_MS = 5000;
const DRAWING_MS = 2000;
/** Backspace, and Delete for vim's normal mode, where Backspace only moves. */
const ERASE_SPACE = '\x7f\x1b[3~';

export class Interruption {
  private readonly context: Context;
  private readonly composer: Composer;
  private readonly terminal: Terminal<TuiView>;
  private hasTypedSpace = false;
  private hasStashed = false;
  private wasInserting = false;

  private readonly retry: RetryRules<TuiView> = {
    maxPresses: MAX_PRESSES,
    gapMs: PRESS_GAP_MS,
    lastWaitMs: LAST_WAIT_MS,
    hasStopped: () => this.hasStopped(),
    wasKeyConsumed: async ({ isInserting }) => isInserting === true && !(await this.terminal.read()).isInserting,
    obstacle: () => {
      const { stop, subagentIds, queued } = this.launch;
      return stop && subagentIds?.length && !queued?.length ? 'its background subagents are still working' : undefined;
    },
  };

  constructor(context: Context, composer: Composer) {
    this.context = context;
    this.composer = composer;
    this.terminal = composer.terminal;
  }

  private get launch(): LaunchMemory {
    return this.context.memory.launch;
  }

  /** Throws if Claude keeps working. */
  async run(): Promise<void> {
    const { context, terminal, retry } = this;
    // A steer that is on its way into Claude's queue would start a turn of its own.
    await waitUpTo(PRESS_GAP_MS, () => unqueuedSteers(context).length === 0);
    // A prompt that has just been sent may still be drawn in the composer, and would look like a draft.
    const drawingMs = (this.launch.promptAt ?? 0) + DRAWING_MS - Date.now();
    await terminal.waitFor(drawingMs, ({ composer }) => composer !== 'draft');
    this.remember({ hasInterrupted: true });
    try {
      await interruptTurn(context.name, terminal, { inputFor: (view) => this.inputFor(view), retry });
    } finally {
      if (!context.isStopping) await terminal.readAndAct((view) => this.restoreComposer(view));
    }
  }

  private remember(change: Partial<LaunchMemory>): void {
    this.context.atomically(() => Object.assign(this.launch, change));
  }

  private hasStopped(): boolean {
    const { context, launch } = this;
    if (context.isStopping) return true;
    const isWorking = launch.reported ? isBusy(launch) : /busy|waiting/.test(liveSession(context)?.status ?? '');
    // The turn's end follows by itself, unless Claude has not begun to report the turn yet.
    return !isWorking && launch.dialog === undefined && (!context.isTurnOpen || launch.closing !== undefined);
  }

  private async inputFor(view: TuiView): Promise<string | undefined> {
    const { composer } = this;
    if (view.composer && this.hasStopped()) return undefined;
    const key = view.composer
      ? (composer.keyFor('chat:cancel') ?? composer.keyFor('app:interrupt'))
      : composer.keyFor('select:cancel');
    if (!key) throw cannotInterrupt(this.context.name, 'its keybindings.json leaves no key for that');
    this.wasInserting ||= view.isInserting === true;
    const isDraftInTheWay = view.composer === 'draft' && Boolean(this.launch.queued?.length);
    if (isDraftInTheWay) await this.stashDraft(view);
    if (isDraftInTheWay || view.composer === 'empty') await this.fillComposer();
    return key;
  }

  /**
   * Esc would start the messages in Claude's queue, so they are moved into the composer and returned. And into an
   * empty composer Claude would restore a prompt that has no answer yet: it would be gone from the running session, and
   * there again after a resume. With as little as a space in the composer the session keeps it, as in the chat view.
   */
  private async fillComposer(): Promise<void> {
    const { terminal } = this;
    const up = this.launch.queued?.length ? this.composer.keyFor('history:previous') : undefined;
    this.remember({ emptyAt: Date.now(), isPutBack: !!up, isPulling: !!up });
    if (up) {
      await terminal.press(up);
      await waitUpTo(PRESS_GAP_MS, () => this.launch.queued?.length === 0);
    } else if (!this.hasTypedSpace) {
      this.hasTypedSpace = true;
      const before = (await terminal.read()).cursorColumn;
      await terminal.press(bracketedPaste(' '));
      // A busy Claude that reads Esc together with the space still takes the composer for empty.
      await terminal.waitFor(DRAWING_MS, ({ cursorColumn }) => cursorColumn !== before);
    }
  }

  /** Claude's queue can be moved only into an empty composer. */
  private async stashDraft({ hasStash }: TuiView): Promise<void> {
    const { name } = this.context;
    const key = this.composer.keyFor('chat:stash');
    if (!key || hasStash)
      throw cannotInterrupt(name, 'that would start its queued messages while your draft is in the way');
    await this.terminal.press(key);
    this.hasStashed = await this.terminal.waitFor(DRAWING_MS, ({ composer }) => composer === 'empty');
    if (!this.hasStashed) throw cannotInterrupt(name, 'it did not put your draft aside');
  }

  private async unstashDraft(): Promise<void> {
    const { composer, terminal } = this;
    const isEmpty = async (view: TuiView): Promise<boolean> =>
      !(await composer.clearRestoredPrompt(view)) && view.composer === 'empty';
    if (!(await terminal.waitFor(LAST_WAIT_MS, isEmpty))) return;
    this.remember({ isPutBack: false });
    await terminal.press(composer.keyFor('chat:stash') ?? '');
  }

  private async restoreComposer(view: TuiView): Promise<void> {
    if (this.wasInserting && view.composer && !view.isInserting) await this.terminal.press('a');
    if (this.hasTypedSpace && view.composer === 'empty') await this.terminal.press(ERASE_SPACE);
    await (this.hasStashed ? this.unstashDraft() : this.composer.clearRestoredPrompt(view));
  }
}
