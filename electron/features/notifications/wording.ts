import type { Notice } from '../../../shared/contract/agents/schemas';
import type { SystemNotification } from '../../../shared/contract/notifications/events';
import type { VerdictState } from '../../../shared/contract/verdicts/constants';
import { verdictText } from '../../../shared/format/verdict-wording';
import { failureTitle, plainWords } from '../../../shared/format/wording';

/** Where a verdict tells little, the reply is what the user is waiting for. */
const WITH_REPLY: VerdictState[] = ['unchanged', 'unchecked', 'checking'];

const GROUP_WORDS: Record<Notice['kind'] | VerdictState, [one: string, many: string]> = {
  request: ['needs you', 'need you'],
  asks: ['asks you', 'ask you'],
  failed: ['failed', 'failed'],
  failing: ['is failing', 'are failing'],
  suspect: ['is suspect', 'are suspect'],
  incomplete: ['is incomplete', 'are incomplete'],
  ready: ['is ready', 'are ready'],
  landed: ['has landed', 'have landed'],
  checking: ['is being checked', 'are being checked'],
  unchecked: ['is unchecked', 'are unchecked'],
  unchanged: ['changed nothing', 'changed nothing'],
  done: ['is done', 'are done'],
};

export function notificationOf({ agentId, agentName, kind, text, failure, verdict }: Notice): SystemNotification {
  if (verdict) {
    const reply = WITH_REPLY.includes(verdict.state) && plainWords(text);
    const body = [verdictText(verdict), reply && `“${reply}”`].filter(Boolean).join('\n');
    return { title: `${agentName} ${GROUP_WORDS[verdict.state][0]}`, body, agentIds: [agentId] };
  }
  const titles = {
    done: `${agentName} is done`,
    request: `${agentName} needs you`,
    failed: `${agentName}: ${failure ? failureTitle(failure) : 'Failed'}`,
  };
  return { title: titles[kind], body: kind === 'done' ? plainWords(text) : text, agentIds: [agentId] };
}

export function groupNotificationOf(notices: Notice[]): SystemNotification {
  const kinds = Object.entries(GROUP_WORDS).map(([kind, [one, many]]) => {
    const these = notices.filter((notice) => (notice.verdict?.state ?? notice.kind) === kind);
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
