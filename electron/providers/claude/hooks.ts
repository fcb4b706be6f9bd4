import { join } from 'node:path';
import { quote } from 'shell-quote';
import { z } from 'zod';
import type { Runtime } from '../../keeper/client/runtime';
import { CALLBACK_TOKEN_HEADER } from '../../keeper/protocol';
import { parseJson } from '../../platform/lines';
import { isAtLeast } from '../kit/cli';
import { optionalText } from '../kit/schemas';
import type { LaunchSpec } from '../provider';
import type { OwnSettings } from './launch-settings';
import { suggestionsSchema } from './permissions';
import { sessionIdSchema } from './stream';

/** An event that a version does not know opens a blocking dialog, so each has the first version known to have it. */
const EVENTS_SINCE = {
  SessionStart: '2.1.78',
  UserPromptSubmit: '2.1.78',
  PermissionRequest: '2.1.78',
  Elicitation: '2.1.78',
  Stop: '2.1.78',
  StopFailure: '2.1.78',
  Interrupt: '2.1.358',
  PostModelSwitch: '2.1.358',
};

/** A request must never be decided by a timeout. This is about the longest that a timer can run. */
const ASK_TIMEOUT_SECONDS = 2_000_000;
/** How long a turn waits for its checkpoint. */
const HOLD_TIMEOUT_SECONDS = 30;

const ROUTES: Record<string, { path: string; timeout?: number }> = {
  UserPromptSubmit: { path: '/hold', timeout: HOLD_TIMEOUT_SECONDS },
  PermissionRequest: { path: '/ask', timeout: ASK_TIMEOUT_SECONDS },
  Elicitation: { path: '/ask', timeout: ASK_TIMEOUT_SECONDS },
};

const hookSchema = z.object({
  hook_event_name: z.string(),
  session_id: sessionIdSchema,
  transcript_path: z.string().regex(/^[^\0]{1,4000}\.jsonl$/),
  /** Set inside a subagent. */
  agent_id: optionalText,
  cwd: optionalText,
  source: optionalText,
  prompt: optionalText,
  prompt_id: optionalText,
  permission_mode: optionalText,
  model: optionalText,
  to_model: optionalText,
  requested_model: optionalText,
  effort: z.object({ level: z.string() }).optional().catch(undefined),
  tool_name: optionalText,
  tool_input: z.record(z.string(), z.unknown()).catch({}),
  permission_suggestions: suggestionsSchema,
  mcp_server_name: optionalText,
  message: optionalText,
  url: optionalText,
  requested_schema: z.unknown().optional(),
  error: optionalText,
  last_assistant_message: optionalText,
  background_tasks: z.array(z.object({ type: z.string() })).catch([]),
});
export type Hook = z.output<typeof hookSchema>;

export function parseHook(body: string): Hook | undefined {
  return hookSchema.safeParse(parseJson(body)).data;
}

/** The settings with hooks that report to the keeper. Where the user limits HTTP hooks, each is a command instead. */
export function withHooks(
  runtime: Runtime,
  { probe, entriesDir }: LaunchSpec,
  { token, mayUseHttp }: { token: string; mayUseHttp: boolean },
  own: OwnSettings,
): OwnSettings {
  const { callbackUrl } = runtime.link;
  const headers = { [CALLBACK_TOKEN_HEADER]: token };
  const target = runtime.writeFile('callback.json', JSON.stringify({ url: callbackUrl, headers }));
  const hookFor = (event: string): object => {
    const { path, timeout } = ROUTES[event] ?? { path: '/notify' };
    // SessionStart never reaches an HTTP hook.
    if (mayUseHttp && event !== 'SessionStart') return { type: 'http', url: callbackUrl + path, headers, timeout };
    const forwarder = [process.execPath, join(entriesDir, 'hook.js'), target, path];
    return { type: 'command', command: `ELECTRON_RUN_AS_NODE=1 ${quote(forwarder)}`, timeout };
  };
  const hooks = { ...own.hooks };
  for (const [event, since] of Object.entries(EVENTS_SINCE)) {
    if (isAtLeast(probe.version, since)) hooks[event] = [...(hooks[event] ?? []), { hooks: [hookFor(event)] }];
  }
  return { ...own, hooks };
}
