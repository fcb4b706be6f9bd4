// Stops a turn in Claude's TUI, whatever the user's editor mode and keys, and loses no message by it.
import { MusterError } from '../../../shared/contract/errors';
import { bracketedPaste } from '../kit/tui/paste';
import { waitUpTo } from '../kit/wait';
import { clearPutBack, liveSession, press, type Seen, see, userKey, withKeysHeld } from './composer';
import { type Context, isBusy, recall } from './memory';
import { unqueuedSteers } from './prompts';

/** Vim's insert mode, a list of completions and a dialog each take a press of their own. */
const MAX_PRESSES = 4;
/** Longer than the 800 ms within which a second Esc clears the composer. */
const PRESS_GAP_MS = 1200;
/** How much longer a busy machine gets. */
const LAST_WAIT_MS = 5000;
const DRAWING_MS = 2000;
/** Backspace, and Delete for vim's normal mode, where Backspace only moves. */
const ERASE_SPACE = '\x7f\x1b[3~';

export class Interruption {
  private readonly context: Context;
  private hasTypedSpace = false;
  private hasStashed = false;
  private wasInserting = false;

  constructor(context: Context) {
    this.context = context;
  }

  /** Throws if Claude works on. */
  async run(): Promise<void> {
    const { context } = this;
    const { launch } = recall(context);
    // A steer that is on its way into Claude's queue would start a turn of its own.
    await waitUpTo(PRESS_GAP_MS, () => unqueuedSteers(context).length === 0);
    // A prompt that has just been sent may still be drawn in the composer, and would pass for a draft.
    const drawingMs = (launch.promptAt ?? 0) + DRAWING_MS - Date.now();
    await waitUpTo(drawingMs, async () => (await see(context)).composer !== 'draft');
    context.atomically(() => Object.assign(launch, { hasInterrupted: true }));
    try {
      for (let presses = 0; presses < MAX_PRESSES; presses++) {
        if (await withKeysHeld(context, (seen) => this.pressAndWait(seen))) return;
        if (launch.stop && launch.subagentIds?.length && !launch.queued?.length)
          throw this.failure('its background subagents work on');
      }
      if (!(await waitUpTo(LAST_WAIT_MS, () => this.hasStopped()))) throw this.failure('it does not heed the key');
    } finally {
      if (!context.isStopping) await withKeysHeld(context, (seen) => this.tidyUp(seen));
    }
  }

  private hasStopped(): boolean {
    const { context } = this;
    const { launch } = recall(context);
    if (context.isStopping) return true;
    const isWorking = launch.reported ? isBusy(launch) : /busy|waiting/.test(liveSession(context)?.status ?? '');
    // The turn's end follows by itself, unless Claude has not begun to report the turn yet.
    return !isWorking && launch.dialog === undefined && (!context.isTurnOpen || launch.closing !== undefined);
  }

  private async pressAndWait(seen: Seen): Promise<boolean> {
    const { context } = this;
    if (seen.composer && this.hasStopped()) return true;
    const key = seen.composer
      ? (userKey(context, 'chat:cancel') ?? userKey(context, 'app:interrupt'))
      : userKey(context, 'select:cancel');
    if (!key) throw this.failure('its keybindings.json leaves no key for that');
    this.wasInserting ||= seen.isInserting === true;
    const isInTheWay = seen.composer === 'draft' && Boolean(recall(context).launch.queued?.length);
    if (isInTheWay) await this.stashDraft(seen);
    if (isInTheWay || seen.composer === 'empty') await this.fillComposer();
    await press(context, key);
    const hasLeftInsert = async (): Promise<boolean> => seen.isInserting === true && !(await see(context)).isInserting;
    await waitUpTo(PRESS_GAP_MS, async () => this.hasStopped() || (await hasLeftInsert()));
    return this.hasStopped();
  }

  /**
   * Esc would start the messages in Claude's queue, so they are moved into the composer and returned. And into an
   * empty composer Claude would put back a prompt that has no answer yet: it would be gone from the running session, and
   * there again after a resume. With as little as a space in the composer the session keeps it, as in the chat view.
   */
  private async fillComposer(): Promise<void> {
    const { context } = this;
    const { launch } = recall(context);
    const up = launch.queued?.length ? userKey(context, 'history:previous') : undefined;
    context.atomically(() => Object.assign(launch, { emptyAt: Date.now(), isPutBack: !!up, isPulling: !!up }));
    if (up) {
      await press(context, up);
      await waitUpTo(PRESS_GAP_MS, () => launch.queued?.length === 0);
    } else if (!this.hasTypedSpace) {
      this.hasTypedSpace = true;
      const before = (await see(context)).cursorColumn;
      await press(context, bracketedPaste(' '));
      // A busy Claude that reads Esc together with the space still takes the composer for empty.
      await waitUpTo(DRAWING_MS, async () => (await see(context)).cursorColumn !== before);
    }
  }

  /** Claude's queue can be moved only into an empty composer. */
  private async stashDraft({ hasStash }: Seen): Promise<void> {
    const { context } = this;
    const key = userKey(context, 'chat:stash');
    if (!key || hasStash) throw this.failure('that would start its queued messages while your draft is in the way');
    await press(context, key);
    this.hasStashed = await waitUpTo(DRAWING_MS, async () => (await see(context)).composer === 'empty');
    if (!this.hasStashed) throw this.failure('it did not put your draft aside');
  }

  private async restoreDraft(): Promise<void> {
    const { context } = this;
    const isEmpty = async (): Promise<boolean> => {
      const seen = await see(context);
      return !(await clearPutBack(context, seen)) && seen.composer === 'empty';
    };
    if (!(await waitUpTo(LAST_WAIT_MS, isEmpty))) return;
    context.atomically(() => Object.assign(recall(context).launch, { isPutBack: false }));
    await press(context, userKey(context, 'chat:stash') ?? '');
  }

  private async tidyUp(seen: Seen): Promise<void> {
    const { context } = this;
    if (this.wasInserting && seen.composer && !seen.isInserting) await press(context, 'a');
    if (this.hasTypedSpace && seen.composer === 'empty') await press(context, ERASE_SPACE);
    await (this.hasStashed ? this.restoreDraft() : clearPutBack(context, seen));
  }

  private failure(cause: string): MusterError {
    return new MusterError('unsupported', `${this.context.name} could not be interrupted: ${cause}. You can stop it.`);
  }
}
