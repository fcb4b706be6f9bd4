import { type ReactNode, useRef, useState } from 'react';
import { excerpt } from '../../../shared/util/text';
import { useUnsent } from '../../shell/use-unsent';
import { Elapsed } from '../../ui/elapsed';
import { submitOnEnter } from '../../ui/field';
import { attempt } from '../../ui/toasts';

const FOLDED_CHARS = 240;

export function ExpandableText({ text }: { text: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isLong = text.length > FOLDED_CHARS;
  return (
    <p className="words selectable">
      {isLong && !isOpen ? excerpt(text, FOLDED_CHARS) : text}{' '}
      {isLong && (
        <button type="button" className="text-button" onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Less' : 'More'}
        </button>
      )}
    </p>
  );
}

interface EntryProps {
  who: string;
  facts?: string;
  at: number;
  children: ReactNode;
}

export function Entry({ who, facts, at, children }: EntryProps): ReactNode {
  return (
    <li className="entry">
      <div className="row small">
        <span className="grow truncate">
          <span className="strong">{who}</span> <span className="dim">{facts}</span>
        </span>
        <Elapsed since={at} />
      </div>
      {children}
    </li>
  );
}

interface MessageFormProps {
  /** The key under which unsent text is kept. */
  name: string;
  label: string;
  button: string;
  isReady?: boolean;
  /** The text stays if this fails. */
  send(text: string): Promise<unknown>;
  /** Called on each edit, so that the caller can keep the recipient with the text. */
  onType?(): void;
  children?: ReactNode;
}

export function MessageForm({
  name,
  label,
  button,
  isReady = true,
  send,
  onType,
  children,
}: MessageFormProps): ReactNode {
  const [{ text }, change, clear] = useUnsent(name, { text: '' }, (form) => form.text);
  const isEdited = useRef(false);
  const setText = (typed: string): void => {
    isEdited.current = true;
    change({ text: typed });
    onType?.();
  };
  const [isBusy, setBusy] = useState(false);
  const canSend = isReady && !isBusy && text.trim() !== '';
  const submit = async (): Promise<void> => {
    setBusy(true);
    isEdited.current = false;
    if ((await attempt(send(text))) && !isEdited.current) clear();
    setBusy(false);
  };
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSend) void submit();
      }}
    >
      <textarea
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnEnter}
      />
      <div className="row">
        {children ?? <span className="grow" />}
        <button type="submit" className="button primary" disabled={!canSend}>
          {button}
        </button>
      </div>
    </form>
  );
}
