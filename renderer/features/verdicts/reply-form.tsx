import type { FormEvent, ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { stopsOnQuestion } from '../../../shared/format/verdict-wording';
import { agentsWhere } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { takeUnsent, useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { submitOnEnter } from '../../ui/field';
import { attempt, showToast } from '../../ui/toasts';
import { useSubmit } from '../../ui/use-submit';
import { addToDraft } from '../composer/drafts';

const keyOf = ({ id }: Agent): string => `reply ${id}`;

/** The agents whose reply is on its way. Their question goes before the call returns. */
const sending = new Set<string>();

/** The box for the answer to a question that an agent's turn ended on. */
export function ReplyForm({ agent }: { agent: Agent }): ReactNode {
  const [{ text }, change, clear] = useUnsent(keyOf(agent), { text: '' }, (form) => form.text);
  const { submit, error, clearError } = useSubmit(async () => {
    sending.add(agent.id);
    await call('agent.send', { agent: agent.id, text }).finally(() => sending.delete(agent.id));
    clear();
  });
  const send = (event: FormEvent): void => {
    event.preventDefault();
    if (text.trim() && !sending.has(agent.id)) void submit();
  };
  return (
    <form className="reply stack" onSubmit={send}>
      <textarea
        aria-label={`Reply to ${agent.name}`}
        placeholder="Reply…"
        rows={1}
        value={text}
        onKeyDown={submitOnEnter}
        onChange={({ target }) => {
          change({ text: target.value });
          clearError();
        }}
      />
      <ErrorText text={error} />
    </form>
  );
}

export const selectAsking = agentsWhere(stopsOnQuestion);

/** Moves a half-typed reply to the composer when its question has been dealt with some other way. */
export function rescueUnsentReplies(): void {
  let asking = selectAsking(useHost.getState());
  useHost.subscribe((host) => {
    const before = asking;
    asking = selectAsking(host);
    for (const agent of asking === before ? [] : before) {
      const isOpen = asking.some(({ id }) => id === agent.id) || sending.has(agent.id) || !host.agents.has(agent.id);
      const { text } = (isOpen ? undefined : takeUnsent<{ text: string }>(keyOf(agent))) ?? {};
      if (!text?.trim()) continue;
      void attempt(addToDraft(agent.id, text));
      showToast(`${agent.name} no longer waits for a reply. What you had typed is in its composer.`);
    }
  });
}
