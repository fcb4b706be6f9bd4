import type { Agent } from '../../shared/contract/agents/schemas';
import type { RuntimeRecord } from '../keeper/client/runtime';
import { roleOf } from './endings';
import type { AgentHandle } from './handle';
import type { Hooks } from './hooks';

interface DescribeDeps {
  hooks: Hooks;
  nameOf(agentId: string): string | undefined;
}

/** An agent as clients see it. Each feature adds its own fields. */
export function describe(
  agent: AgentHandle,
  runtime: RuntimeRecord | undefined,
  { hooks, nameOf }: DescribeDeps,
): Agent {
  const { record, status, can, outbox, requests } = agent;
  const { id, kind, name, provider, view, workspaceId, cwd, parentId, createdAt, settings, applied, state } = record;
  const { since, heardAt, lastTurn, unread, snoozedUntil, signInAdvice, context } = state;
  const activity = [...hooks.run('activity', agent), state.activity].filter(Boolean).join(' · ') || undefined;
  const shown: Agent = {
    id,
    name,
    title: name,
    provider,
    view,
    workspaceId,
    cwd,
    status,
    since,
    heardAt,
    activity: requests[0]?.title ?? state.dialog ?? activity,
    sessionId: record.sessions.at(-1)?.id,
    model: applied.model ?? settings.model,
    effort: applied.effort ?? settings.effort,
    mode: kind === 'agent' ? settings.mode : undefined,
    account: settings.account,
    login: state.login,
    spent: record.spent,
    can,
    context,
    pending: record.pending,
    parent: parentId && nameOf(parentId),
    sharesWith: [],
    pid: runtime?.processes[roleOf(view)]?.identity?.pid,
    queued: outbox.queued,
    queue: outbox.queue,
    queuedReason: outbox.reason,
    isQueuePaused: outbox.isPaused,
    requests,
    lastTurn,
    unread,
    snoozedUntil,
    isMuted: false,
    exitCode: record.exitCode,
    problem: record.problem,
    unavailable: signInAdvice ? [signInAdvice, ...state.unavailable] : state.unavailable,
    createdAt,
  };
  for (const hook of hooks.of('describe')) Object.assign(shown, hook(agent, shown));
  return shown;
}
