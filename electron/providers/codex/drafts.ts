import { setTimeout as delay } from 'node:timers/promises';
import type { Screen } from '../../keeper/protocol';
import { leftoverDraft, readDraft } from '../kit/tui/editor-draft';
import { waitUpTo } from '../kit/wait';
import { ESC, inputFor } from './keymap';
import { type Context, recall } from './memory';
import { type Composer, readComposer } from './screen';
import type { UserConfig } from './user-config';

const REDRAW_MS = 5000;
/** A key that was typed this recently may not be on the screen yet. */
const KEYS_SETTLE_MS = 300;
/** On a busy machine, a key can take this long to be drawn. */
const SLOWEST_DRAW_MS = 2000;

/** When the composer was seen since a dialog last hid it, and whether a turn was open at the last look. */
interface Shown {
  firstAt: number;
  lastAt: number;
  wasInTurn?: boolean;
}

/** Before the first look, any key may have gone to the composer. */
const NOT_SEEN_YET: Shown = { firstAt: Number.NEGATIVE_INFINITY, lastAt: Number.NEGATIVE_INFINITY };

const holdsInput = ({ hasText, hasFollowUps, hasSteers }: Composer): boolean => hasText || hasFollowUps || hasSteers;

/** What the user has typed into the TUI and the session does not have. */
export class Drafts {
  private readonly context: Context;
  /** Undefined while a dialog hides the composer. */
  private shown: Shown | undefined = NOT_SEEN_YET;

  constructor(context: Context) {
    this.context = context;
  }

  /** Undefined while a dialog is in its place. What that hides is remembered from the last look. */
  look(screen: Screen): Composer | undefined {
    const { context } = this;
    const { launch } = recall(context);
    const composer = launch.reported === 'blocked' ? undefined : readComposer(screen);
    const hasDraft = composer ? holdsInput(composer) : (this.draftByUnseenKeys(screen) ?? launch.hasDraft === true);
    if (hasDraft !== (launch.hasDraft === true)) context.atomically(() => Object.assign(launch, { hasDraft }));
    const now = performance.now();
    this.shown = composer && { firstAt: this.shown?.firstAt ?? now, lastAt: now, wasInTurn: context.isTurnOpen };
    return composer;
  }

  /** Whether the keys typed just before a dialog left a draft. Undefined if they add nothing to the last look. */
  private draftByUnseenKeys({ msSinceKeys, hasUnsentKeys }: Screen): boolean | undefined {
    const { shown } = this;
    const keysAt = performance.now() - msSinceKeys;
    if (!shown || keysAt <= Math.max(shown.firstAt, shown.lastAt - SLOWEST_DRAW_MS)) return undefined;
    if (hasUnsentKeys) return true;
    // Between turns Enter sends the draft. In a turn it makes a steer, which only the TUI has.
    if (shown.wasInTurn === false) return false;
    return shown.wasInTurn && keysAt > shown.lastAt ? true : undefined;
  }

  async has(): Promise<boolean> {
    const screen = await this.screen();
    if (screen.msSinceKeys < KEYS_SETTLE_MS) await delay(KEYS_SETTLE_MS - screen.msSinceKeys);
    await this.composer();
    return recall(this.context).launch.hasDraft === true;
  }

  /** Moves the composer and the queue to Muster's composer, in the order in which they would have gone. */
  async take(config: UserConfig): Promise<string | undefined> {
    const [editorKey, queueKey] = [inputFor('editor', config), inputFor('editQueued', config)];
    let composer = await this.composer();
    if (composer?.hasPopup) composer = await this.press(ESC, ({ hasPopup }) => !hasPopup);
    if (!composer || !editorKey || composer.hasSteers || (composer.hasFollowUps && !queueKey)) return undefined;

    const { launch } = recall(this.context);
    while (composer && !composer.hasImage && holdsInput(composer)) {
      if (composer.hasText) {
        const text = await readDraft(this.context.runtime, editorKey, { clear: true });
        if (text === undefined) break;
        this.context.atomically(() => Object.assign(launch, { taken: [text, ...(launch.taken ?? [])] }));
        composer = await this.until(({ hasText }) => !hasText);
      } else if (composer.hasFollowUps) {
        composer = await this.press(queueKey ?? '', ({ hasText, hasFollowUps }) => hasText || !hasFollowUps);
      } else break;
    }
    // Even if the rest cannot be had, what was taken may not be typed back, since a dialog may have opened.
    this.carryTaken();
    return composer && !holdsInput(composer) ? '' : undefined;
  }

  /** Also finishes a `take` that the last host left half done. */
  carryTaken(): void {
    const { context } = this;
    const { launch } = recall(context);
    const texts = [leftoverDraft(context.runtime) ?? '', ...(launch.taken ?? [])];
    const whole = texts.flatMap((text) => text.trimEnd() || []).join('\n\n');
    if (!whole) return;
    context.atomically(() => {
      launch.taken = undefined;
      context.carryDraft(whole);
    });
  }

  async composer(): Promise<Composer | undefined> {
    return this.look(await this.screen());
  }

  private screen(): Promise<Screen> {
    const { link, terminal } = this.context.runtime;
    return link.call('screen', terminal);
  }

  private async press(key: string, isDone: (composer: Composer) => boolean): Promise<Composer | undefined> {
    const { link, terminal } = this.context.runtime;
    await link.call('write', { ...terminal, data: key });
    return this.until(isDone);
  }

  private until(isDone: (composer: Composer) => boolean): Promise<Composer | undefined> {
    return waitUpTo(REDRAW_MS, async () => {
      const screen = await this.screen();
      // The TUI leaves bracketed paste while its editor runs.
      const composer = screen.bracketedPaste ? this.look(screen) : undefined;
      return composer && isDone(composer) ? composer : undefined;
    });
  }
}
