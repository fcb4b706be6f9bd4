import { join } from 'node:path';
import { stretched } from '../../platform/deadline';
import { newSecret } from '../../platform/secrets';
import { withDraftEditor } from '../kit/tui/draft-editor';
import { Readiness } from '../kit/tui/readiness';
import type { ScreenWatch } from '../kit/tui/screen-watch';
import { withStatusReports } from '../kit/tui/status-report';
import type { LaunchSpec } from '../provider';
import { launchCommand, permissionModeOf } from './arguments';
import { liveSession } from './composer';
import { withHooks } from './hooks';
import { type LaunchSettings, readLaunchSettings } from './launch-settings';
import type { Context } from './memory';
import type { ScreenContent } from './screen';
import { configDirOf, sessionArguments } from './session';
import { settingsSchema } from './user-settings';

/** The dialog drops keys that come right after it opens, so each is given time and then tried again. */
const TRUST_KEY_GAP_MS = 300;
const MAX_TRUST_KEYS = 12;
/** How long a composer or the trust dialog may be on the screen before Muster assumes that Claude sends no signal. */
const SIGNAL_GRACE_MS = 5000;
/** A screen that is half drawn can look like a dialog. */
const DRAWING_MS = 1000;
const POLL_MS = 250;
/** Claude's session registry is a signal too, and it changes with no output. */
const READINESS = { label: 'Claude', pollMs: POLL_MS };

/** Returns the user's settings as the launch read them. */
export async function launchTui(context: Context, spec: LaunchSpec): Promise<LaunchSettings> {
  const { name, cwd, settings, runtime } = context;
  const { env, size } = spec;
  const configDir = configDirOf(env);
  const session = await sessionArguments(context, configDir);
  const callbackToken = newSecret();
  const read = await readLaunchSettings(context, spec);
  const { files, own: given } = read;
  const givenEnv = settingsSchema.parse(given).env;
  const users = [...files.map((file) => file.settings), given];
  const mayUseHttp = users.every((file) => !('allowedHttpHookUrls' in file));
  // The `env` of Claude's settings overrides its environment, so the editor is set there.
  const usersEnv = Object.assign({}, env, ...users.map((file) => file.env), givenEnv);
  const { VISUAL } = withDraftEditor(runtime, usersEnv);
  // Only Muster continues after a usage limit: Claude's own continuation would bypass Pause all and the guards.
  const changed = { ...given, env: { ...givenEnv, VISUAL }, autoContinueAtUsageLimit: false };
  const own = withHooks(runtime, spec, { token: callbackToken, mayUseHttp }, changed);
  const applied = { permissionMode: permissionModeOf(settings) };
  const ownRegistry = process.platform === 'linux' ? spec.sandbox?.ownCopyOf(join(configDir, 'sessions')) : undefined;
  context.memory.launch = { configDir, ownRegistry, startedAt: Date.now(), asks: [], applied };
  await runtime.spawn('terminal', {
    label: name,
    ...launchCommand(context, spec, session, { ...read, own }),
    cwd,
    terminal: withStatusReports(size),
    callbackToken,
  });
  return read;
}

/** Gets the TUI past its start-up dialogs, most of which send no signal. */
export class StartUp {
  private readonly context: Context;
  private readonly watch: ScreenWatch;
  private readonly readiness: Readiness;
  private trustKeys = { count: 0, lastAt: Number.NEGATIVE_INFINITY };
  private dialogSince: number | undefined;

  constructor(context: Context, watch: ScreenWatch) {
    this.context = context;
    this.watch = watch;
    this.readiness = new Readiness(context, watch, { ...READINESS, signalGraceMs: stretched(SIGNAL_GRACE_MS) });
  }

  onScreen({ composer, hasDialog, trustKey }: ScreenContent): void {
    const { state, message = '' } = this.context.memory.launch.reported ?? {};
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
      performance.now() - (this.dialogSince ?? 0) <
      stretched(trustKey || isTrustSignalled ? SIGNAL_GRACE_MS : DRAWING_MS);
    if ((isTrustSignalled || (hasDialog && state !== 'blocked')) && isEarly) {
      this.watch.readIn(POLL_MS);
      return;
    }
    const hasSignal = (state !== undefined && state !== 'clear') || liveSession(this.context) !== undefined;
    this.readiness.check({
      hasDialog: hasDialog || state === 'blocked',
      hasComposer: composer !== undefined,
      isSignalledReady: hasSignal && (composer !== undefined || state === 'idle'),
      presence: !hasSignal ? 'unknown' : state === 'working' ? 'working' : 'idle',
    });
  }

  /** Answers Claude's trust dialog. The user has trusted this workspace in Muster, which told them that it would do so. */
  private pressForTrust(key: string): void {
    const { link, terminal } = this.context.runtime;
    const gapMs = stretched(TRUST_KEY_GAP_MS);
    if (performance.now() - this.trustKeys.lastAt >= gapMs) {
      this.trustKeys = { count: this.trustKeys.count + 1, lastAt: performance.now() };
      link.notify('write', { ...terminal, data: key });
    }
    this.watch.readIn(this.trustKeys.lastAt + gapMs + 1 - performance.now());
  }
}
