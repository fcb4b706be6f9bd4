import './chat.css';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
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
import { TranscriptSearchField, useTranscriptSearch } from '../transcript/search';
import { Transcript } from '../transcript/transcript';

export function ChatPane({ agent, isFocused }: { agent: Agent; isFocused: boolean }): ReactNode {
  const { id, name } = agent;
  const pane = useRef<HTMLElement>(null);
  const [search, changeSearch, clearSearch] = useTranscriptSearch(id);
  const focusComposer = (): void => pane.current?.querySelector<HTMLElement>('[data-composer]')?.focus();
  const openSearch = useEffectEvent(() => {
    changeSearch({ isOpen: true });
    void focusSoon(`[data-search="${id}"]`);
  });
  const hideSearch = (): void => {
    changeSearch({ isOpen: false });
    focusComposer();
  };
  const endSearch = (): void => {
    clearSearch();
    focusComposer();
  };

  useEffect(
    () =>
      setTabControls(agentTab(id), {
        paste: (pasted) => changeDraft(id, ({ text }) => ({ text: text + pasted })),
        find: () => openSearch(),
      }),
    [id],
  );
  useFocusOnRequest(isFocused, focusComposer);

  return (
    <section ref={pane} className="chat" aria-label={`Chat with ${name}`} {...attachDroppedFiles(id)}>
      {search.isOpen && (
        <header className="row">
          <TranscriptSearchField agentId={id} onEscape={hideSearch} />
          <IconButton icon={X} label="Close the search" onClick={endSearch} />
        </header>
      )}
      <LinkAgent value={id}>
        <Transcript agentId={id} query={search.isOpen ? search.text : ''} />
      </LinkAgent>
      <ul className="requests stack">
        <RequestCards cards={waitingCards([agent])} isInChat />
      </ul>
      {(!agent.mirror || (agent.mirror.takesMessages && agent.pid)) && <Composer agent={agent} />}
    </section>
  );
}
