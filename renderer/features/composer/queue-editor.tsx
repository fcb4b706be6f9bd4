import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { call } from '../../shell/bridge';
import { ErrorText } from '../../shell/dialog';
import { findAgent } from '../../shell/store';
import { Button } from '../../ui/button';
import { focusSoon, takeKeyboard } from '../../ui/focus';
import { attempt, showToast } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { carryIntoDraft } from './drafts';

interface Props {
  agent: string;
  id: string;
  takesKeyboard: boolean;
}

/** A queued message that waits for its edit. The host stores each key, so the edit outlasts this page. */
export function QueueEditor({ agent, id, takesKeyboard }: Props): ReactNode {
  const { value: stored, error } = useLoaded(id, () => call('queue.read', { agent, id }));
  const [typed, setTyped] = useState<string>();
  const text = typed ?? stored?.edit ?? stored?.text ?? '';
  const isChanged = text !== stored?.text;
  const unsaved = useRef<string>(undefined);
  // The whole queue can be dropped from elsewhere, in the middle of a sentence.
  useEffect(
    () => () => {
      const hasLeft = findAgent(agent)?.queue.every((queued) => queued.id !== id);
      if (!unsaved.current || !hasLeft) return;
      carryIntoDraft(agent, unsaved.current);
      showToast('That message has left the queue. Your edit is in the composer.');
    },
    [agent, id],
  );

  const type = (edit: string): void => {
    setTyped(edit);
    unsaved.current = edit;
    void attempt(call('queue.hold', { agent, id, text: edit }));
  };
  const leave = (): Promise<boolean> => focusSoon(`[data-composer="${agent}"]`);
  const finish = async (work: Promise<unknown>): Promise<void> => {
    unsaved.current = undefined;
    await Promise.all([work, leave()]);
  };
  const save = (): Promise<void> => finish(call('queue.edit', { agent, id, text }));
  const cancel = (): Promise<void> => finish(call('queue.hold', { agent, id }));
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
          ref={takesKeyboard ? takeKeyboard : undefined}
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
        <Button look="button primary" disabled={!text.trim()} run={save}>
          Save
        </Button>
      </div>
    </li>
  );
}
