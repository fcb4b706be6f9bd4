import { newSecret } from '../../platform/secrets';
import { withDraftEditor } from '../kit/tui/editor-draft';
import type { ScreenWatch } from '../kit/tui/screen-watch';
import { STATUS_OSC } from '../kit/tui/status-report';
import type { LaunchSpec } from '../provider';
import { launchCommand, ownSettings, permissionModeOf } from './arguments';
import { liveSession } from './composer';
import { withHooks } from './hooks';
import { type Context, recall } from './memory';
import type { Shown } from './screen';
import { configDirOf, sessionArguments } from './session';
import { readUserSettings, settingsSchema } from './user-settings';

/** The dialog drops keys that come right after it opens, so each is given time and then tried again. */
const TRUST_KEY_GAP_MS = 300;
const MAX_TRUST_KEYS = 12;
/** How long a composer or the trust dialog may be on the screen before Claude is taken to send no signal at all. */
const SIGNAL_GRACE_MS = 5000;
/** A screen that is half drawn can look like a dialog. */
const DRAWING_MS = 1000;
const LOOK_AGAIN_MS = 250;

export async function launchTui(context: Context, spec: LaunchSpec): Promise<void> {
  const { name, cwd, settings, runtime } = context;
  const { env, size } = spec;
  const configDir = configDirOf(env);
  const session = await sessionArguments(context, configDir);
  const callbackToken = newSecret();
  const given = ownSettings(settings.args, cwd);
  const givenEnv = settingsSchema.parse(given).env;
  const users = [...readUserSettings(configDir, cwd, settings.args).map((file) => file.settings), given];
  const mayUseHttp = users.every((file) => !('allowedHttpHookUrls' in file));
  // Claude lays the `env` of its settings over its environment, so the editor is named there.
  const usersEnv = Object.assign({}, env, ...users.map((file) => file.env), givenEnv);
  const { VISUAL } = withDraftEditor(runtime, usersEnv);
  // Only Muster goes on after a usage limit: Claude's own continuation would pass by Pause all and the guards.
  const changed = { ...given, env: { ...givenEnv, VISUAL }, autoContinueAtUsageLimit: false };
  const own = withHooks(runtime, spec, { token: callbackToken, mayUseHttp }, changed);
  const applied = { permissionMode: permissionModeOf(settings) };
  recall(context).launch = { configDir, startedAt: Date.now(), asks: [], applied };
  await runtime.spawn('terminal', {
    label: name,
    ...launchCommand(context, spec, session, own),
    cwd,
    terminal: { ...size, osc: [STATUS_OSC], announce: [STATUS_OSC] },
    callbackToken,
  });
}

/** Sees the TUI through its start-up dialogs, most of which send no signal. */
export class StartUp {
  private readonly context: Context;
  private readonly watch: ScreenWatch;
  private trustKeys = { count: 0, lastAt: Number.NEGATIVE_INFINITY };
  private composerSince: number | undefined;
  private dialogSince: number | undefined;

  constructor(context: Context, watch: ScreenWatch) {
    this.context = context;
    this.watch = watch;
  }

  look({ composer, hasDialog, trustKey }: Shown): void {
    const { launch } = recall(this.context);
    const { state, message = '' } = launch.reported ?? {};
    const isTrustSignalled = state === 'blocked' && message.includes('trust this folder');
    const isAnswerable = isTrustSignalled && trustKey !== undefined && this.trustKeys.count < MAX_TRUST_KEYS;
    this.dialogSince =
      (hasDialog || isTrustSignalled) && !isAnswerable ? (this.dialogSince ?? performance.now()) : undefined;
    if (isAnswerable) {
      this.pressForTrust(trustKey);
      return;
    }
    // The trust dialog is on the screen for a moment before its signal and after its answer, and the signal outlasts it.
    const isEarly =
      performance.now() - (this.dialogSince ?? 0) < (trustKey || isTrustSignalled ? SIGNAL_GRACE_MS : DRAWING_MS);
    if ((isTrustSignalled || (hasDialog && state !== 'blocked')) && isEarly) {
      this.watch.lookIn(LOOK_AGAIN_MS);
      return;
    }
    if (hasDialog || state === 'blocked') {
      this.context.emit({
        type: 'dialog',
        text: 'Look at the terminal: Claude asks something before it starts',
        shouldNotify: true,
      });
      return;
    }

    if (composer) this.composerSince ??= performance.now();
    const hasSignal = (state !== undefined && state !== 'clear') || liveSession(this.context) !== undefined;
    const isSilent = performance.now() - (this.composerSince ?? Number.POSITIVE_INFINITY) > SIGNAL_GRACE_MS;
    if ((hasSignal && (composer || state === 'idle')) || isSilent) {
      launch.isReady = true;
      const presence = !hasSignal ? 'unknown' : state === 'working' ? 'working' : 'idle';
      this.context.emit({ type: 'dialog' }, { type: 'presence', presence });
    } else if (composer) {
      this.watch.lookIn(LOOK_AGAIN_MS);
    }
  }

  /** The user has trusted this workspace, having been told that agents are told so. */
  private pressForTrust(key: string): void {
    const { link, terminal } = this.context.runtime;
    if (performance.now() - this.trustKeys.lastAt >= TRUST_KEY_GAP_MS) {
      this.trustKeys = { count: this.trustKeys.count + 1, lastAt: performance.now() };
      link.notify('write', { ...terminal, data: key });
    }
    this.watch.lookIn(this.trustKeys.lastAt + TRUST_KEY_GAP_MS + 1 - performance.now());
  }
}
