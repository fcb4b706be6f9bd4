// What the user has typed into Claude's TUI and not sent.
import { setTimeout as delay } from 'node:timers/promises';
import { readDraft } from '../kit/tui/editor-draft';
import { holdsPutBack, KEYS_SETTLE_MS, type Seen, see, userKey } from './composer';
import { type Context, recall } from './memory';

/** With `externalEditorContext`, Claude puts its last reply above the draft. */
const EDITOR_CONTEXT = /^# ─── Claude's last response.*?\n# ─── Write your reply below this line ─*\n\n?/s;

async function seeSettled(context: Context): Promise<Seen> {
  const seen = await see(context);
  if (seen.msSinceKeys >= KEYS_SETTLE_MS) return seen;
  await delay(KEYS_SETTLE_MS - seen.msSinceKeys);
  return see(context);
}

function showsDraft(context: Context, seen: Seen): boolean {
  // A dialog or the transcript view hides the composer, and leaves the draft in it.
  if (!seen.composer) return recall(context).launch.hadDraft === true;
  return seen.hasStash === true || (seen.composer === 'draft' && !holdsPutBack(context, seen) && !context.sent);
}

export const hasDraft = async (context: Context): Promise<boolean> => showsDraft(context, await seeSettled(context));

export async function takeDraft(context: Context): Promise<string | undefined> {
  const seen = await seeSettled(context);
  if (!showsDraft(context, seen)) return '';
  if (!seen.composer || seen.hasStash) return undefined;
  const key = userKey(context, 'chat:externalEditor');
  const text = seen.plainDraft ?? (key && (await readDraft(context.runtime, key))?.replace(EDITOR_CONTEXT, ''));
  // A pasted image is only in Claude's memory.
  if (text === undefined || /\[Image #\d+\]/.test(text)) return undefined;
  return seen.isShell && !text.startsWith('!') ? `!${text}` : text;
}
