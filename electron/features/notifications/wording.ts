import type { Notice } from '../../../shared/contract/agents/schemas';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import { failureTitle, plainWords } from '../../../shared/format/wording';

export function notificationOf({ agentId, agentName, kind, text, failure }: Notice): SystemNotification {
  const titles = {
    done: `${agentName} is done`,
    request: `${agentName} needs you`,
    failed: `${agentName}: ${failure ? failureTitle(failure) : 'Failed'}`,
  };
  return { title: titles[kind], body: kind === 'done' ? plainWords(text) : text, agentIds: [agentId] };
}

export function groupNotificationOf(notices: Notice[]): SystemNotification {
  const words = { request: ['needs you', 'need you'], failed: ['failed', 'failed'], done: ['is done', 'are done'] };
  const kinds = Object.entries(words).map(([kind, [one, many]]) => {
    const these = notices.filter((notice) => notice.kind === kind);
    return { these, title: these.length === 1 ? `1 agent ${one}` : `${these.length} agents ${many}` };
  });
  const urgentFirst = kinds.flatMap(({ these }) => these);
  return {
    title: kinds.flatMap(({ these, title }) => (these.length > 0 ? title : [])).join(', '),
    body: urgentFirst.map(({ agentName }) => agentName).join(', '),
    agentIds: urgentFirst.map(({ agentId }) => agentId),
  };
}

export const lapseNotificationOf = (lapses: string[]): SystemNotification => ({
  title: 'A scheduled run failed or was missed',
  body: lapses.join('\n'),
  agentIds: [],
});
