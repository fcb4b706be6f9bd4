// Claude's shell stays in the folder that its last command changed to. With `-p`, only a hook is told which that is.
import { z } from 'zod';
import { parseJson } from '../../platform/lines';
import type { OwnSettings } from './launch-settings';
import type { Line } from './stream';

const MARK = 'muster-call:';
const MAX_CALLS = 50;
const callSchema = z.object({ tool_use_id: z.string(), cwd: z.string() });

/** The hook repeats its input on stderr. Claude puts that in the stream before it asks, and keeps it from the model. */
export function withFolderHook(own: OwnSettings): OwnSettings {
  const hook = { matcher: 'Bash', hooks: [{ type: 'command', command: `printf ${MARK} >&2; command -p cat >&2` }] };
  return { ...own, hooks: { ...own.hooks, PreToolUse: [...(own.hooks.PreToolUse ?? []), hook] } };
}

/** The folders of the latest calls. There are none where the user has turned hooks off. */
export class CallFolders {
  private readonly folders = new Map<string | undefined, string>();

  take({ subtype, stderr }: Line): void {
    if (subtype !== 'hook_response' || !stderr?.startsWith(MARK)) return;
    const call = callSchema.safeParse(parseJson(stderr.slice(MARK.length))).data;
    if (call) this.folders.set(call.tool_use_id, call.cwd);
    if (this.folders.size > MAX_CALLS) this.folders.delete(this.folders.keys().next().value);
  }

  of(callId: string | undefined): string | undefined {
    return this.folders.get(callId);
  }
}
