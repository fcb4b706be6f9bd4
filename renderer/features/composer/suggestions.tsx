import '../../ui/menu.css';
import { type ReactNode, useEffect, useState } from 'react';
import type { SlashCommand } from '../../../shared/contract/providers/schemas';
import { call } from '../../shell/bridge';
import { fileSuggestion, type Mention, matchingCommands, type Suggestion } from './mention';

export function useSuggestions(agent: string, mention: Mention | undefined, commands: SlashCommand[]): Suggestion[] {
  const [paths, setPaths] = useState<string[]>([]);
  const query = mention?.sign === '@' ? mention.query : undefined;
  useEffect(() => {
    if (query === undefined) return;
    let isWanted = true;
    // If the search fails, the user can still type the path.
    void call('composer.findFiles', { agent, query })
      .catch(() => [])
      .then((found) => isWanted && setPaths(found));
    return () => {
      isWanted = false;
    };
  }, [agent, query]);
  if (query === undefined) return mention ? matchingCommands(commands, mention) : [];
  // `paths` may still be the result for the previous keystroke.
  return paths.filter((path) => path.toLowerCase().includes(query.toLowerCase())).map(fileSuggestion);
}

interface Props {
  id: string;
  suggestions: Suggestion[];
  chosen: number;
  onPick(suggestion: Suggestion): void;
}

export function Suggestions({ id, suggestions, chosen, onPick }: Props): ReactNode {
  useEffect(() => void document.getElementById(`${id}-${chosen}`)?.scrollIntoView({ block: 'nearest' }), [id, chosen]);
  return (
    <div id={id} className="menu suggestions" role="listbox" aria-label="Suggestions">
      {[...suggestions.entries()].map(([index, suggestion]) => (
        <div
          key={index}
          id={`${id}-${index}`}
          role="option"
          tabIndex={-1}
          className="menu-item row"
          aria-selected={index === chosen}
          data-selected={index === chosen}
          onMouseDown={(event) => {
            event.preventDefault();
            onPick(suggestion);
          }}
        >
          <span className="mono truncate">{suggestion.text}</span>
          <span className="dim small grow truncate">{suggestion.description}</span>
        </div>
      ))}
    </div>
  );
}
