import type { Screen } from '../../keeper/protocol';
import { readDraft, takeLeftoverDraft } from '../kit/tui/draft-editor';
import type { Terminal } from '../kit/tui/terminal';
import type { DraftTracker } from './draft-tracker';
import { ESC, inputFor } from './keymap';
import type { Context } from './memory';
import { type Composer, holdsInput } from './screen';
import type { UserConfig } from './user-config';

const REDRAW_MS = 5000;

/** Moves the TUI's draft and queued messages to Muster's composer. */
export class DraftMover {
  private readonly context: Context;
  private readonly terminal: Terminal<Screen>;
  private readonly tracker: DraftTracker;

  constructor(context: Context, terminal: Terminal<Screen>, tracker: DraftTracker) {
    this.context = context;
    this.terminal = terminal;
    this.tracker = tracker;
  }

  /** Keeps the order in which the texts would have been sent. False if something is left in the TUI. */
  async moveAll(config: UserConfig): Promise<boolean> {
    const { context, terminal } = this;
    const [editorKey, queueKey] = [inputFor('editor', config), inputFor('editQueued', config)];
    let composer = this.tracker.observe(await terminal.read());
    if (composer?.hasPopup) composer = await this.press(ESC, ({ hasPopup }) => !hasPopup);
    if (!composer || !editorKey || composer.hasSteers || (composer.hasFollowUps && !queueKey)) return false;

    while (composer && !composer.hasImage && holdsInput(composer)) {
      if (composer.hasText) {
        const text = await readDraft(context.runtime, terminal, editorKey, { clear: true });
        if (text === undefined) break;
        context.atomically(() => {
          const { launch } = context.memory;
          launch.taken = [text, ...(launch.taken ?? [])];
        });
        composer = await this.until(({ hasText }) => !hasText);
      } else if (composer.hasFollowUps) {
        composer = await this.press(queueKey ?? '', ({ hasText, hasFollowUps }) => hasText || !hasFollowUps);
      } else break;
    }
    // Even if the rest cannot be read, what was taken must not be typed back, since a dialog may have opened.
    this.carryTaken();
    return composer !== undefined && !holdsInput(composer);
  }

  /** Also finishes a move that the last host left half done. */
  carryTaken(): void {
    const { context } = this;
    const { launch } = context.memory;
    const texts = [takeLeftoverDraft(context.runtime) ?? '', ...(launch.taken ?? [])];
    const whole = texts.flatMap((text) => text.trimEnd() || []).join('\n\n');
    if (!whole) return;
    context.atomically(() => {
      launch.taken = undefined;
      context.carryDraft(whole);
    });
  }

  private async press(key: string, isDone: (composer: Composer) => boolean): Promise<Composer | undefined> {
    await this.terminal.press(key);
    return this.until(isDone);
  }

  private until(isDone: (composer: Composer) => boolean): Promise<Composer | undefined> {
    return this.terminal.waitFor(REDRAW_MS, (screen) => {
      // The TUI turns bracketed paste off while its editor runs.
      const composer = screen.bracketedPaste ? this.tracker.observe(screen) : undefined;
      return composer && isDone(composer) ? composer : undefined;
    });
  }
}
