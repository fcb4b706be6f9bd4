// Moves a half-typed answer to the composer when its request is withdrawn, for example by Pause all.

import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import { agentsWhere } from '../../shell/agent-map';
import { useHost } from '../../shell/store';
import { takeUnsent } from '../../shell/use-unsent';
import { attempt, showToast } from '../../ui/toasts';
import { addToDraft } from '../composer/drafts';
import type { Reply } from './questions';

export interface UnsentAnswer {
  replies: Record<string, Reply>;
  reason: string;
  /** Set while "Always allow here" is open. */
  patterns?: string[];
}

/** The keys of the forms being sent. Their requests disappear before the reply arrives, and need no rescue. */
export const sending = new Set<string>();

export const answerKey = ({ agent, request }: { agent: Agent; request?: Request }): string =>
  `answer ${agent.id} ${request?.id} ${request?.at}`;

function rescue(agent: Agent, request: Request): void {
  const key = answerKey({ agent, request });
  const form = sending.has(key) ? undefined : takeUnsent<UnsentAnswer>(key);
  const typed = [...Object.values(form?.replies ?? {}).map((reply) => reply.typed), form?.reason ?? ''];
  const text = typed.filter((part) => part.trim()).join('\n');
  if (!text) return;
  void attempt(addToDraft(agent.id, text));
  showToast(`${agent.name} withdrew its request. What you had typed is in its composer.`);
}

const selectAsking = agentsWhere(({ requests }) => requests.length > 0);

export function rescueUnsentAnswers(): void {
  let asking = selectAsking(useHost.getState());
  useHost.subscribe((host) => {
    const before = asking;
    asking = selectAsking(host);
    if (asking === before) return;
    // Agents with identical requests share a card, which stays while any of them waits.
    const waiting = new Set(asking.flatMap(({ requests }) => requests.map(({ summary }) => summary)));
    for (const agent of before.filter(({ id }) => host.agents.has(id)))
      for (const request of agent.requests) if (!waiting.has(request.summary)) rescue(agent, request);
  });
}
