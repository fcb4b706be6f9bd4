import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { call } from '../../shell/bridge';
import { findAgent } from '../../shell/store';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { focusOnMount, focusSoon } from '../../ui/focus';
import { attempt, showToast } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { addToDraft, useDrafts } from './drafts';

interface Props {
  agent: string;
  id: string;
  takesFocus: boolean;
}

/** Edits a queued message, which is held meanwhile. The host saves every keystroke, so the edit survives a reload. */
export function QueueEditor({ agent, id, takesFocus }: Props): ReactNode {
  const { value: stored, error } = useLoaded(id, () => call('queue.read', { agent, id }));
  const [typed, setTyped] = useState<string>();
  const text = typed ?? stored?.edit ?? stored?.text ?? '';
  const isChanged = text !== stored?.text;
  const unsaved = useRef<string>(undefined);
  // Another client can drop the message while the user is typing.
  useEffect(
    () => () => {
      const hasLeft = findAgent(agent)?.queue.every((queued) => queued.id !== id);
      if (!unsaved.current || !hasLeft) return;
      // The host has moved it there already, if another client saved its own edit.
      if (!useDrafts.getState()[agent]?.text.endsWith(unsaved.current))
        void attempt(addToDraft(agent, unsaved.current));
      showToast('That message has left the queue. Your edit is in the composer.');
    },
    [agent, id],
  );

  const type = (edit: string): void => {
    setTyped(edit);
    unsaved.current = edit;
    void attempt(call('queue.hold', { agent, id, text: edit, seenEdit: text }));
  };
  const leave = (): Promise<boolean> => focusSoon(`[data-composer="${agent}"]`);
  const finish = async (work: Promise<unknown>): Promise<void> => {
    unsaved.current = undefined;
    await Promise.all([work, leave()]);
  };
  const save = (): Promise<void> => finish(call('queue.edit', { agent, id, text, seenEdit: text }));
  const cancel = (): Promise<void> => finish(call('queue.hold', { agent, id, seenEdit: text }));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape') void attempt<unknown>(isChanged ? leave() : cancel());
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    if (text.trim()) void attempt(save());
  };

  return (
    <li className="held">
      {stored && (
        <textarea
          ref={takesFocus ? focusOnMount : undefined}
          aria-label="Queued message"
          value={text}
          onChange={({ target }) => type(target.value)}
          onKeyDown={onKeyDown}
        />
      )}
      <ErrorText text={error} />
      <div className="row wrap">
        <span className="warn small grow">This message waits until you save or cancel your edit.</span>
        <Button run={cancel}>Cancel</Button>
        <Button variant="button primary" disabled={!text.trim()} run={save}>
          Save
        </Button>
      </div>
    </li>
  );
}
