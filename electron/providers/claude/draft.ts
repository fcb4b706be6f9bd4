import { readDraft } from '../kit/tui/draft-editor';
import type { DraftRules } from '../kit/tui/drafts';
import { type Composer, KEYS_SETTLE_MS, type TuiView } from './composer';
import type { Context } from './memory';

/** With `externalEditorContext`, Claude puts its last reply above the draft. */
const EDITOR_CONTEXT = /^# ─── Claude's last response.*?\n# ─── Write your reply below this line ─*\n\n?/s;
/** Long enough for one stop, which asks for the draft before it confirms and again before it ends the process. */
const REUSE_MS = 10_000;

/** How to tell and read what the user has typed into Claude's TUI and not sent. Reading leaves it there. */
export class ClaudeDraftRules implements DraftRules<TuiView> {
  readonly keysSettleMs = KEYS_SETTLE_MS;
  private readonly context: Context;
  private readonly composer: Composer;
  private lastRead: { text: string; startedAt: number } | undefined;

  constructor(context: Context, composer: Composer) {
    this.context = context;
    this.composer = composer;
  }

  holdsDraft(view: TuiView): boolean {
    // A dialog or the transcript view hides the composer, and leaves the draft in it.
    if (!view.composer) return this.context.memory.launch.hadDraft === true;
    if (view.hasStash) return true;
    return view.composer === 'draft' && !this.composer.holdsRestoredPrompt(view) && !this.context.sent;
  }

  async extract(view: TuiView): Promise<string | undefined> {
    if (!view.composer || view.hasStash) return undefined;
    const text = view.plainDraft ?? (await this.readThroughEditor(view));
    // A pasted image is only in Claude's memory.
    if (text === undefined || /\[Image #\d+\]/.test(text)) return undefined;
    return view.isShell && !text.startsWith('!') ? `!${text}` : text;
  }

  /** Starting the editor is slow, so its answer is reused while the user has typed nothing since. */
  private async readThroughEditor({ msSinceKeys }: TuiView): Promise<string | undefined> {
    const { composer, lastRead } = this;
    const startedAt = performance.now();
    if (lastRead && startedAt - lastRead.startedAt < Math.min(msSinceKeys, REUSE_MS)) return lastRead.text;
    const key = composer.keyFor('chat:externalEditor');
    const text = key && (await readDraft(this.context.runtime, composer.terminal, key))?.replace(EDITOR_CONTEXT, '');
    this.lastRead = text === undefined ? undefined : { text, startedAt };
    return text;
  }
}
