import type { Notice } from '../contract/agents/schemas';
import { failureTitle, plainWords } from './wording';

export interface Announcement {
  title: string;
  /** Plain text. */
  body: string;
  /** A click opens the first. */
  agentIds: string[];
}

export function announcementOf({ agentId, agentName, kind, text, failure }: Notice): Announcement {
  const titles = {
    done: `${agentName} is done`,
    request: `${agentName} needs you`,
    failed: `${agentName}: ${failure ? failureTitle(failure) : 'Failed'}`,
  };
  return { title: titles[kind], body: kind === 'done' ? plainWords(text) : text, agentIds: [agentId] };
}
