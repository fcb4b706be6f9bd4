import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useId, useRef, useState } from 'react';
import { isRemote } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { SlashCommand } from '../../../shared/contract/providers/schemas';
import { attempt } from '../../ui/toasts';
import { attachFiles, changeDraft, useDrafts } from './drafts';
import { mentionAt, type Suggestion } from './mention';
import { Suggestions, useSuggestions } from './suggestions';
import { useHistory } from './use-history';

interface Props {
  agent: Pick<Agent, 'id' | 'name'>;
  commands: SlashCommand[];
  onEnter(event: KeyboardEvent): void;
  onEscape(): void;
}

/** The text of the draft, with its history and its suggestions. */
export function MessageBox({ agent: { id, name }, commands, onEnter, onEscape }: Props): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const listId = useId();
  const text = useDrafts((drafts) => drafts[id]?.text ?? '');
  const history = useHistory(id);
  /** The caret's position after the last typed key. Suggestions appear only while typing. */
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const mention = caret === undefined ? undefined : mentionAt(text, caret);
  const suggestions = useSuggestions(id, mention, commands);
  const suggestion = suggestions[chosen];

  const pick = (picked: Suggestion): void => {
    box.current?.setRangeText(`${picked.text} `, mention?.start ?? 0, caret ?? 0, 'end');
    changeDraft(id, () => ({ text: box.current?.value ?? text }));
    setCaret(undefined);
  };
  const effectOf = (event: KeyboardEvent<HTMLTextAreaElement>): (() => unknown) | undefined => {
    const { key, shiftKey, currentTarget } = event;
    const step = ({ ArrowUp: 1, ArrowDown: -1 } as const)[key];
    if (shiftKey) return undefined;
    if (suggestion) {
      const isTypedOut = suggestion.text === text.slice(mention?.start, caret);
      if (step) return () => setChosen((chosen - step + suggestions.length) % suggestions.length);
      if (key === 'Tab' || (key === 'Enter' && !isTypedOut)) return () => pick(suggestion);
      if (key === 'Escape') return () => setCaret(undefined);
    }
    if (key === 'Enter') return () => onEnter(event);
    if (key === 'Escape') return onEscape;
    const beyond = step === 1 ? text.slice(0, currentTarget.selectionStart) : text.slice(currentTarget.selectionEnd);
    return step && !beyond.includes('\n') && history.canMove(text, step) ? () => history.move(step) : undefined;
  };
  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.nativeEvent.isComposing) return;
    const effect = effectOf(event);
    if (!suggestion || /^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key)) setCaret(undefined);
    if (effect) event.preventDefault();
    effect?.();
  };
  const onPaste = (event: ClipboardEvent): void => {
    const { files } = event.clipboardData;
    if (files.length === 0) return;
    event.preventDefault();
    void attempt(attachFiles(id, [...files]));
  };

  return (
    <>
      {suggestion && <Suggestions id={listId} suggestions={suggestions} chosen={chosen} onPick={pick} />}
      <textarea
        ref={box}
        data-composer={id}
        aria-label={`Message to ${name}`}
        aria-controls={suggestion && listId}
        aria-activedescendant={suggestion && `${listId}-${chosen}`}
        placeholder={`Message ${name}${isRemote(id) ? '' : `. ${commands.length > 0 ? '/ for commands, ' : ''}@ for files`}`}
        value={text}
        onChange={({ target }) => {
          changeDraft(id, () => ({ text: target.value }));
          setCaret(target.selectionStart);
          setChosen(0);
        }}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        onClick={() => setCaret(undefined)}
        onBlur={() => setCaret(undefined)}
      />
    </>
  );
}
