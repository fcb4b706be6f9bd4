import { shortDuration } from '../../shared/format/wording';
import { excerpt, stripControlChars } from '../../shared/util/text';
import type { ControlClient } from '../transports/socket/client';
import { wantsJson } from './output';

/** A command that finishes sooner shows no progress. */
const SHOW_AFTER_MS = 700;
const FRAME_MS = 100;
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[K';
/** With wrapping off, a long text stays on one line, which can be cleared. */
const unwrapped = (line: string): string => `\x1b[?7l${line}\x1b[?7h`;

/** Shows a progress line in a terminal until `working` settles. `agent` is the agent that the command acts on. */
export async function withProgress<Result>(
  host: ControlClient,
  agent: string | undefined,
  working: Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY || wantsJson || process.env.TERM === 'dumb') return working;
  const started = performance.now();
  let [doing, isShown] = ['Working', false];
  const timer = setInterval(() => {
    const elapsed = performance.now() - started;
    if (elapsed < SHOW_AFTER_MS) return;
    if (!isShown) {
      host.onPush = (push) => {
        if (push.type === 'progress') doing = stripControlChars(excerpt(push.text, 100));
      };
      host.request({ type: 'progress', agent }).catch(() => {});
    }
    isShown = true;
    const frame = FRAMES[Math.floor(elapsed / FRAME_MS) % FRAMES.length];
    stderr.write(CLEAR_LINE + unwrapped(`${frame} ${shortDuration(elapsed)} ${doing}`));
  }, FRAME_MS);
  return working.finally(() => {
    clearInterval(timer);
    if (isShown) stderr.write(CLEAR_LINE);
  });
}
