import { type ReactNode, useState } from 'react';
import { create } from 'zustand';
import { excerpt } from '../../shared/text';
import { attempt } from '../state/toasts';
import { Elapsed } from '../ui/elapsed';
import { submitOnEnter } from '../ui/field';

const FOLDED_CHARS = 240;

export function Words({ text }: { text: string }): ReactNode {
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
        <span className="grow cut">
          <span className="strong">{who}</span> <span className="dim">{facts}</span>
        </span>
        <Elapsed since={at} />
      </div>
      {children}
    </li>
  );
}

interface WriterProps {
  label: string;
  button: string;
  isReady?: boolean;
  /** The text stays if this fails. */
  send(text: string): Promise<unknown>;
  children?: ReactNode;
}

/** By label, so that a half-written text outlasts a look at another part of the panel. */
const useTexts = create<Record<string, string>>(() => ({}));

export function Writer({ label, button, isReady = true, send, children }: WriterProps): ReactNode {
  const text = useTexts((texts) => texts[label] ?? '');
  const setText = (typed: string): void => useTexts.setState({ [label]: typed });
  const [isBusy, setBusy] = useState(false);
  const canSend = isReady && !isBusy && text.trim() !== '';
  const submit = async (): Promise<void> => {
    setBusy(true);
    if ((await attempt(send(text))) && useTexts.getState()[label] === text) setText('');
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
