import { ArrowDown, ArrowUp, Pencil, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { isRemote } from '../../shared/address';
import type { Agent } from '../../shared/agent';
import { resumeAgent } from '../agents/operations';
import { call } from '../state/bridge';
import { attempt, showToast } from '../state/toasts';
import { takeKeyboard } from '../ui/focus';
import { IconButton } from '../ui/icon-button';
import { carryIntoDraft } from './drafts';

interface Edit {
  id: string;
  text: string;
}

/** It stays open if its message goes meanwhile, so that the typing is not lost. */
function Editor({ agent, edit, onDone }: { agent: string; edit: Edit; onDone(): void }): ReactNode {
  const [text, setText] = useState(edit.text);
  const save = async (): Promise<void> => {
    onDone();
    if (await attempt(call('queue.edit', { agent, id: edit.id, text }))) return;
    carryIntoDraft(agent, text);
    showToast('Your edit is in the composer.');
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') onDone();
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (text.trim()) void save();
  };
  return (
    <div className="row">
      <textarea
        ref={takeKeyboard}
        aria-label="Queued message"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
      <button type="button" className="button" disabled={!text.trim()} onClick={save}>
        Save
      </button>
      <IconButton icon={X} label="Cancel the edit" onClick={onDone} />
    </div>
  );
}

export function Queue({ agent: { id: agent, queue, queuedReason, isQueuePaused } }: { agent: Agent }): ReactNode {
  const [edit, setEdit] = useState<Edit>();
  const startEdit = async (id: string): Promise<void> => {
    const message = await attempt(call('queue.read', { agent, id }));
    if (message) setEdit({ id, ...message });
  };
  // With nothing to hold it up, a message is in the queue only for a moment.
  if (!edit && !queuedReason) return null;
  return (
    <section className="queue" aria-label="Queue">
      <ol>
        {queue.map(({ id, excerpt, from }, at) => (
          <li key={id} className="row">
            <span className="dim small grow cut" title={excerpt}>
              {from ? `From ${from}` : 'Queued'}: {excerpt}
            </span>
            <button
              type="button"
              className="text-button"
              title="Interrupt the turn and send this first"
              onClick={() => attempt(call('queue.sendNow', { agent, id }))}
            >
              Send now
            </button>
            {!isRemote(agent) && <IconButton icon={Pencil} label="Edit" onClick={() => startEdit(id)} />}
            {queue.length > 1 && !isRemote(agent) && (
              <>
                <IconButton
                  icon={ArrowUp}
                  label="Move up"
                  disabled={at === 0}
                  onClick={() => attempt(call('queue.move', { agent, id, to: at - 1 }))}
                />
                <IconButton
                  icon={ArrowDown}
                  label="Move down"
                  disabled={at === queue.length - 1}
                  onClick={() => attempt(call('queue.move', { agent, id, to: at + 1 }))}
                />
              </>
            )}
            <IconButton icon={X} label="Drop" onClick={() => attempt(call('queue.drop', { agent, id }))} />
          </li>
        ))}
      </ol>
      {edit && <Editor key={edit.id} agent={agent} edit={edit} onDone={() => setEdit(undefined)} />}
      <p className="row dim small">
        <span className="grow">{queuedReason}</span>
        {isQueuePaused && (
          <button type="button" className="text-button" onClick={() => resumeAgent(agent)}>
            Resume the queue
          </button>
        )}
      </p>
    </section>
  );
}
