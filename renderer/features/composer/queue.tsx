import { ArrowDown, ArrowUp, Pencil, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { useCanRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { IconButton } from '../../ui/icon-button';
import { attempt } from '../../ui/toasts';
import { resumeAgent } from '../agents/operations';
import { showEnd } from '../transcript/use-follow';
import { QueueEditor } from './queue-editor';

export function Queue({ agent: { id: agent, queue, queuedReason, isQueuePaused } }: { agent: Agent }): ReactNode {
  // Only an edit that was started here takes the focus, and not one restored with its tab or opened by another client.
  const [openedHere, setOpenedHere] = useState<string>();
  const canEdit = useCanRun('queue.edit', agent);
  const canResume = useCanRun('agent.resume', agent);
  const startEdit = async (id: string): Promise<void> => {
    setOpenedHere(id);
    const { text, edit = text } = await call('queue.read', { agent, id });
    await call('queue.hold', { agent, id, text: edit, seenEdit: edit });
  };
  const sendNow = (id: string): Promise<unknown> => {
    showEnd(agent);
    return call('queue.sendNow', { agent, id });
  };
  // A message that nothing blocks leaves the queue at once, so showing it would only flicker.
  if (!queuedReason && !queue.some(({ isHeld }) => isHeld)) return null;
  return (
    <section className="queue" aria-label="Queue">
      <ol>
        {queue.map(({ id, excerpt, from, isHeld }, at) =>
          isHeld && canEdit ? (
            <QueueEditor key={id} agent={agent} id={id} takesFocus={id === openedHere} />
          ) : (
            <li key={id} className="row">
              <span className="dim small grow truncate" title={excerpt}>
                {from ? `From ${from}` : 'Queued'}: {excerpt}
              </span>
              <Button variant="text-button" title="Interrupt the turn and send this first" run={() => sendNow(id)}>
                Send now
              </Button>
              {canEdit && <IconButton icon={Pencil} label="Edit" onClick={() => attempt(startEdit(id))} />}
              {queue.length > 1 && canEdit && (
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
          ),
        )}
      </ol>
      <p className="row dim small">
        <span className="grow">{!queue[0]?.isHeld && queuedReason}</span>
        {isQueuePaused && canResume && (
          <Button variant="text-button" run={() => resumeAgent(agent)}>
            Resume the queue
          </Button>
        )}
      </p>
    </section>
  );
}
