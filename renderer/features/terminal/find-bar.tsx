import type { SearchAddon } from '@xterm/addon-search';
import { ChevronDown, ChevronUp, X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useUnsent } from '../../shell/use-unsent';
import { IconButton } from '../../ui/icon-button';
import type { LiveTerminal } from './live-terminal';
import { token } from './theme';

export function FindBar({ terminal, onClose }: { terminal: LiveTerminal; onClose(): void }): ReactNode {
  const search = useRef<SearchAddon>(null);
  const input = useRef<HTMLInputElement>(null);
  const [{ text }, keep] = useUnsent('terminal search', { text: '' }, (form) => form.text);
  const [found, setFound] = useState('');
  useEffect(() => {
    input.current?.focus();
    input.current?.select();
    const started = terminal.startSearch();
    search.current = started;
    started.onDidChangeResults(({ resultIndex, resultCount }) => {
      setFound(
        resultCount === 0 ? 'No match' : resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`,
      );
    });
    return () => {
      search.current = null;
      started.dispose();
    };
  }, [terminal]);

  const find = (direction: 'findNext' | 'findPrevious', incremental = false): void => {
    const [match, active] = [token('selection'), token('accent')];
    const decorations = {
      matchBackground: match,
      matchOverviewRuler: match,
      activeMatchBorder: active,
      activeMatchColorOverviewRuler: active,
    };
    search.current?.[direction](input.current?.value ?? '', { incremental, decorations });
    if (!input.current?.value) setFound('');
  };
  const findAgain = useEffectEvent(() => {
    search.current?.clearDecorations();
    if (input.current) find('findPrevious');
  });
  useEffect(() => void terminal.loadScrollback().then(findAgain), [terminal]);
  return (
    <search className="find-bar row">
      <input
        ref={input}
        aria-label="Find in the terminal"
        placeholder="Find"
        value={text}
        onChange={({ target }) => {
          keep({ text: target.value });
          find('findPrevious', true);
        }}
        onKeyDown={({ key, shiftKey }) => {
          // The newest output is at the bottom, so Enter goes up.
          if (key === 'Enter') find(shiftKey ? 'findNext' : 'findPrevious');
          if (key === 'Escape') onClose();
        }}
      />
      <output className="dim small nowrap">{found}</output>
      <IconButton icon={ChevronUp} label="Earlier match" data-repeats onClick={() => find('findPrevious')} />
      <IconButton icon={ChevronDown} label="Later match" data-repeats onClick={() => find('findNext')} />
      <IconButton icon={X} label="Close the search" onClick={onClose} />
    </search>
  );
}
