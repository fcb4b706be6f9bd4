import './chat.css';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { useDialogs } from '../../shell/dialogs';
import { putOnScreen } from '../../shell/tab-controls';
import { useFocusRequests } from '../../shell/tabs';
import { focusSoon } from '../../ui/focus';
import { IconButton } from '../../ui/icon-button';
import { Composer } from '../composer/composer';
import { changeDraft, takeFiles } from '../composer/drafts';
import { Speaker } from '../files/linked';
import { waitingCards } from '../inbox/cards';
import { RequestCards } from '../inbox/request-card';
import { Transcript } from '../transcript/transcript';

export function ChatPane({ agent, isFocused }: { agent: Agent; isFocused: boolean }): ReactNode {
  const { id, name } = agent;
  const pane = useRef<HTMLElement>(null);
  const [query, setQuery] = useState<string>();
  const isFinding = query !== undefined;
  const focusRequests = useFocusRequests();
  const hasDialog = useDialogs(({ queue }) => queue.length > 0);

  useEffect(
    () =>
      putOnScreen(id, {
        paste: (pasted) => changeDraft(id, ({ text }) => ({ text: text + pasted })),
        find: () => {
          setQuery((before) => before ?? '');
          void focusSoon(`[data-finder="${id}"]`);
        },
      }),
    [id],
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a pane that gains focus by a click has given it to what was clicked
  useEffect(() => {
    if (isFocused && !hasDialog && !isFinding) pane.current?.querySelector<HTMLElement>('[data-composer]')?.focus();
  }, [hasDialog, isFinding, focusRequests]);

  return (
    <section ref={pane} className="chat" aria-label={`Chat with ${name}`} {...takeFiles(id)}>
      {isFinding && (
        <header className="row">
          <input
            type="search"
            data-finder={id}
            aria-label="Search the transcript"
            placeholder="Search"
            value={query}
            onChange={({ target }) => setQuery(target.value)}
            onKeyDown={({ key }) => key === 'Escape' && setQuery(undefined)}
          />
          <IconButton icon={X} label="Close the search" onClick={() => setQuery(undefined)} />
        </header>
      )}
      <Speaker value={id}>
        <Transcript agentId={id} query={query ?? ''} />
      </Speaker>
      <ul className="requests stack">
        <RequestCards cards={waitingCards([agent])} isInChat />
      </ul>
      {(!agent.mirror || (agent.mirror.takesMessages && agent.pid)) && <Composer agent={agent} />}
    </section>
  );
}
