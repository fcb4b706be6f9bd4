import type { Agent } from '../../shared/contract/agents/schemas';
import { isShell } from '../../shared/contract/providers/shell';
import { roleOf } from './endings';
import type { Supervisor } from './supervisor';

/** An agent as it looks from outside. */
export function describe(
  { record, provider, status, can, outbox, requests }: Supervisor,
  more: Pick<Agent, 'parent' | 'git' | 'sharesWith' | 'jobs' | 'operation' | 'role' | 'team' | 'continuesAt'>,
): Agent {
  const { id, name, view, workspaceId, cwd, createdAt, settings, applied, state, launch, pending } = record;
  const { since, heardAt, lastTurn, unread, snoozedUntil, signInAdvice, context } = state;
  const unavailable = signInAdvice ? [signInAdvice, ...state.unavailable] : state.unavailable;
  const { sessions, exitCode, problem, isQueuePaused, race, isMuted = false } = record;
  return {
    id,
    name,
    provider: record.provider,
    view,
    workspaceId,
    cwd,
    status,
    since,
    heardAt,
    activity:
      requests[0]?.title ??
      state.dialog ??
      ([record.member.activity, state.activity].filter(Boolean).join(' · ') || undefined),
    sessionId: sessions.at(-1)?.id,
    model: applied.model ?? settings.model,
    effort: applied.effort ?? settings.effort,
    mode: !isShell(provider.info) ? settings.mode : undefined,
    account: settings.account,
    login: state.login,
    spent: record.spent,
    mirror: record.mirror && {
      takesMessages: provider.sessionFiles?.queueArguments !== undefined,
      stale: record.mirror.stale,
      tabId: record.mirror.tabId,
    },
    can,
    context,
    pending,
    race,
    ...more,
    pid: launch?.runtime.processes[roleOf(view)]?.identity?.pid ?? record.mirror?.owner?.pid,
    queued: outbox.queued,
    queue: outbox.queue,
    queuedReason: outbox.reason,
    isQueuePaused,
    requests,
    lastTurn,
    unread,
    snoozedUntil,
    isMuted,
    exitCode,
    problem,
    unavailable,
    createdAt,
  };
}
