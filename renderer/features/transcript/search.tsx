import type { ReactNode } from 'react';
import { useUnsent } from '../../shell/use-unsent';

interface Search {
  text: string;
  /** Whether a chat shows its search field. The side panel always does. */
  isOpen: boolean;
}

export function useTranscriptSearch(agentId: string): [Search, (change: Partial<Search>) => void, () => void] {
  return useUnsent<Search>(`transcript search ${agentId}`, { text: '', isOpen: false }, ({ text }) => text);
}

export function TranscriptSearchField({ agentId, onEscape }: { agentId: string; onEscape(): void }): ReactNode {
  const [{ text }, change] = useTranscriptSearch(agentId);
  return (
    <input
      type="search"
      data-search={agentId}
      aria-label="Search the transcript"
      placeholder="Search"
      value={text}
      onChange={({ target }) => change({ text: target.value })}
      onKeyDown={(event) => {
        if (event.key !== 'Escape' || event.nativeEvent.isComposing) return;
        // The browser would empty the field.
        event.preventDefault();
        onEscape();
      }}
    />
  );
}
