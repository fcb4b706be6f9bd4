// Starts, resumes or forks the agent's thread, and keeps it on the agent's settings.

import type { Settings } from '../../../shared/contract/agents/schemas';
import { MusterError } from '../../../shared/contract/errors';
import { requireSessionFile, sessionMissing } from '../kit/resume';
import type { Session, SettingChanges } from '../provider';
import { type Connection, RpcError } from './connection';
import { narrowedProfile } from './deny-rules';
import { describeLogin } from './login';
import type { Context } from './memory';
import { COMMANDS } from './messages';
import { type Applied, type Opened, openedSchema, skillsSchema } from './protocol';
import { permissionsOf, readProfile, threadParams, trustOf } from './settings';
import { withSettings } from './tables';
import { userConfig } from './user-config';

/** Workspace-write is not here: given in mid-session, it would lose what the user's config adds to it. */
const LIVE_SANDBOXES: Record<string, object> = {
  'read-only': { type: 'readOnly', networkAccess: false },
  'danger-full-access': { type: 'dangerFullAccess' },
};

export const isNotOnDisk = (error: unknown): boolean =>
  error instanceof RpcError && /no rollout found|not materialized|is empty/.test(error.message);

async function paramsOf(connection: Connection, context: Context): Promise<object> {
  const { settings, cwd } = context;
  const { configPath, profilePath, overrides = {}, untrusted } = context.memory.launch;
  // A config file that the user is editing must not stop a new host from reconnecting to a running thread.
  const config = await userConfig(await connection.call('config/read', { cwd }).catch(() => {}), {
    configPath,
    profilePath,
  });
  const narrowed = narrowedProfile(permissionsOf(settings).sandbox, config, context.memory.launch.commandRules);
  context.memory.launch.hasDenials = narrowed !== undefined;
  // Each table of a thread's `config` replaces that of the server's arguments, so a profile has to repeat those.
  const profile = { ...withSettings(await readProfile(profilePath), overrides), ...trustOf(cwd, untrusted) };
  return threadParams(settings, cwd, profile, narrowed);
}

export async function resumeThread(connection: Connection, context: Context, threadId: string): Promise<Opened> {
  // Only this page has a patch that still waits for its approval.
  const paging = { excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: 'full' } };
  return openedSchema.parse(
    await connection.call('thread/resume', { threadId, ...(await paramsOf(connection, context)), ...paging }),
  );
}

async function resumeSession(connection: Connection, context: Context, session: Session): Promise<Opened | undefined> {
  try {
    return await resumeThread(connection, context, session.id);
  } catch (error) {
    if (!(error instanceof RpcError && /is archived/.test(error.message))) {
      if (!session.hasHistory) return undefined;
      await requireSessionFile(session);
      throw isNotOnDisk(error) ? sessionMissing(session, 'Codex no longer has it') : error;
    }
  }
  if (!context.mayUnarchive) {
    const message = `The session ${session.id} is archived in Codex; unarchive it to continue (resume --unarchive).`;
    throw new MusterError('session-archived', message);
  }
  await connection.call('thread/unarchive', { threadId: session.id });
  return resumeThread(connection, context, session.id);
}

async function startThread(connection: Connection, context: Context): Promise<Opened> {
  const { forkOf, name } = context;
  const params = await paramsOf(connection, context);
  const opened = openedSchema.parse(
    await (forkOf
      ? connection.call('thread/fork', {
          ...params,
          threadId: forkOf.sessionId,
          lastTurnId: forkOf.id,
          excludeTurns: true,
        })
      : connection.call('thread/start', params)),
  );
  // Until it has a name or a turn it is not on disk, and the TUI could not resume it.
  await connection.call('thread/name/set', { threadId: opened.thread.id, name });
  // The fork has a copy of the rows up to that turn.
  if (forkOf) context.memory.finishedTurns[opened.thread.id] = forkOf.id;
  return opened;
}

function collaborationMode(mode: Settings['mode'], { model, effort }: Pick<Applied, 'model' | 'effort'>): object {
  const settings = { model, reasoning_effort: effort ?? null, developer_instructions: null };
  return { mode: mode === 'plan' ? 'plan' : 'default', settings };
}

export async function openThread(connection: Connection, context: Context): Promise<Opened> {
  const { session, settings, cwd } = context;
  const opened =
    (session && (await resumeSession(connection, context, session))) ?? (await startThread(connection, context));
  if ((settings.mode === 'plan') !== (opened.collaborationMode?.mode === 'plan')) {
    await connection.call('thread/settings/update', {
      threadId: opened.thread.id,
      collaborationMode: collaborationMode(settings.mode, { model: opened.model, effort: opened.reasoningEffort }),
    });
  }
  const listed = skillsSchema.safeParse(await connection.call('skills/list', { cwds: [cwd] }).catch(() => {})).data;
  const skills = (listed?.data.flatMap((folder) => folder.skills) ?? [])
    .filter(({ enabled }) => enabled)
    .map(({ name, description }) => ({ name: `$${name}`, description: description.slice(0, 200) }));
  context.emit({ type: 'offers', offers: { commands: [...COMMANDS, ...skills] } });
  const label =
    context.memory.launch.login ??
    describeLogin(await connection.call('account/read', {}).catch(() => {}), opened.modelProvider);
  if (label) context.emit({ type: 'login', label });
  return { ...opened, collaborationMode: undefined };
}

/** The update that applies the choices to a running thread, unless they need a new launch. */
export function settingsUpdate(
  { model, effort, mode }: SettingChanges,
  context: Context,
  applied: Pick<Applied, 'model' | 'effort'>,
): object | undefined {
  if (!mode) return { model, effort };
  const { sandbox, approvalPolicy, reviewer } = permissionsOf({ mode, options: {} });
  const isSameSandbox = sandbox === permissionsOf(context.settings).sandbox;
  if (!isSameSandbox && (!LIVE_SANDBOXES[sandbox] || context.memory.launch.hasDenials)) return undefined;
  return {
    approvalPolicy,
    approvalsReviewer: reviewer,
    sandboxPolicy: isSameSandbox ? undefined : LIVE_SANDBOXES[sandbox],
    collaborationMode: collaborationMode(mode, { model: model ?? applied.model, effort: effort ?? applied.effort }),
  };
}
