// Gets the whole text of a TUI's composer, which the screen may wrap, fold or cut, through the CLI's editor key.

import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { quote } from 'shell-quote';
import type { Runtime } from '../../../keeper/client/runtime';
import type { Environment } from '../../../platform/spawn';
import { waitUpTo } from '../../../platform/wait';
import type { Terminal } from './terminal';

const [REQUEST, CLAIMED, DRAFT] = ['draft-request', 'draft-claimed', 'draft'];
const EDITOR_START_MS = 8000;

/**
 * The environment for a TUI, with a script as its `VISUAL`. The script runs the user's own editor, or `fallback` if
 * they have none, unless `readDraft` is waiting.
 */
export function withDraftEditor(runtime: Runtime, env: Environment, fallback = 'vi'): Environment {
  const [request, claimed, draft] = [REQUEST, CLAIMED, DRAFT].map((name) => quote([runtime.pathOf(name)]));
  const script = `#!/bin/sh
if [ -t 0 ] && mv ${request} ${claimed} 2>/dev/null; then
  for file; do :; done
  read -r after <${claimed}
  cat "$file" >${claimed} && mv ${claimed} ${draft} && if [ "$after" = clear ]; then : >"$file"; fi
  exit
fi
${env.VISUAL ? `VISUAL=${quote([env.VISUAL])}` : 'unset VISUAL'}
editor=\${VISUAL:-\${EDITOR:-${quote([fallback])}}}
# Claude adds --wait for these two editors, but this script hides their names from it.
case $editor in code | subl) editor="$editor --wait" ;; esac
eval "exec $editor" '"$@"'
`;
  const path = runtime.writeFile('editor', script);
  chmodSync(path, 0o700);
  return { ...env, VISUAL: quote([path]) };
}

/**
 * Presses `key` in a TUI that was started `withDraftEditor`, and returns the text that it hands to its editor. With
 * `clear` the composer is left empty. Undefined if no editor was started, as while a dialog is open.
 */
export async function readDraft<View>(
  runtime: Runtime,
  terminal: Terminal<View>,
  key: string,
  { clear = false } = {},
): Promise<string | undefined> {
  // A terminal that the first release started has no script, and would open the user's own editor.
  if (!existsSync(runtime.pathOf('editor'))) return undefined;
  const draft = runtime.pathOf(DRAFT);
  rmSync(draft, { force: true });
  const request = runtime.writeFile(REQUEST, clear ? 'clear\n' : 'keep\n');
  return terminal.withKeysHeld(async () => {
    try {
      await terminal.press(key);
      return (await waitUpTo(EDITOR_START_MS, () => existsSync(draft))) ? readFileSync(draft, 'utf8') : undefined;
    } finally {
      for (const path of [request, draft]) rmSync(path, { force: true });
    }
  });
}

/** The text that a `readDraft` had asked for when its host died, if the editor handed it over. */
export function takeLeftoverDraft(runtime: Runtime): string | undefined {
  const draft = runtime.pathOf(DRAFT);
  rmSync(runtime.pathOf(REQUEST), { force: true });
  const text = existsSync(draft) ? readFileSync(draft, 'utf8') : undefined;
  rmSync(draft, { force: true });
  return text;
}
