import './chat.css';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { agentTab } from '../../shell/layout';
import { setTabControls } from '../../shell/tab-controls';
import { useFocusOnRequest } from '../../shell/use-focus-on-request';
import { focusSoon } from '../../ui/focus';
import { IconButton } from '../../ui/icon-button';
import { Composer } from '../composer/composer';
import { attachDroppedFiles, changeDraft } from '../composer/drafts';
import { LinkAgent } from '../files/linked';
import { waitingCards } from '../inbox/cards';
import { RequestCards } from '../inbox/request-card';
import { Transcript } from '../transcript/transcript';

export function ChatPane({ agent, isFocused }: { agent: Agent; isFocused: boolean }): ReactNode {
  const { id, name } = agent;
  const pane = useRef<HTMLElement>(null);
  const [query, setQuery] = useState<string>();
  const isFinding = query !== undefined;

  useEffect(
    () =>
      setTabControls(agentTab(id), {
        paste: (pasted) => changeDraft(id, ({ text }) => ({ text: text + pasted })),
        find: () => {
          setQuery((before) => before ?? '');
          void focusSoon(`[data-finder="${id}"]`);
        },
      }),
    [id],
  );
  useFocusOnRequest(isFocused, () => pane.current?.querySelector<HTMLElement>('[data-composer]')?.focus(), !isFinding);

  return (
    <section ref={pane} className="chat" aria-label={`Chat with ${name}`} {...attachDroppedFiles(id)}>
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
      <LinkAgent value={id}>
        <Transcript agentId={id} query={query ?? ''} />
      </LinkAgent>
      <ul className="requests stack">
        <RequestCards cards={waitingCards([agent])} isInChat />
      </ul>
      {(!agent.mirror || (agent.mirror.takesMessages && agent.pid)) && <Composer agent={agent} />}
    </section>
  );
}
