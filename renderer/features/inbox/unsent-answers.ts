// A half-typed answer goes to the composer when its request is withdrawn, as by Pause all.
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Request } from '../../../shared/contract/agents/turns';
import { useHost } from '../../shell/store';
import { takeUnsent } from '../../shell/use-unsent';
import { attempt, showToast } from '../../ui/toasts';
import { addToDraft } from '../composer/drafts';
import type { Reply } from './questions';

export interface UnsentAnswer {
  replies: Record<string, Reply>;
  reason: string;
}

/** The keys of the forms that are being sent. Their requests go before the reply comes. */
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
  showToast(`The request of ${agent.name} has gone. What you had typed is in its composer.`);
}

/** Call it once the page has the host's snapshot. */
export function rescueUnsentAnswers(): void {
  useHost.subscribe(({ agents }, before) => {
    if (agents === before.agents) return;
    // Agents that ask the same share a card, which stays for the others.
    const waiting = new Set(agents.flatMap(({ requests }) => requests.map(({ summary }) => summary)));
    for (const agent of before.agents)
      for (const request of agent.requests)
        if (!waiting.has(request.summary) && agents.some(({ id }) => id === agent.id)) rescue(agent, request);
  });
}
