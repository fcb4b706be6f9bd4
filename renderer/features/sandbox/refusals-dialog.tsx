import { type ReactNode, useState } from 'react';
import { accessText } from '../../../shared/format/sandbox-wording';
import { call } from '../../shell/bridge';
import { Dialog } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useAgent } from '../../shell/store';
import { ErrorText } from '../../ui/error-text';
import { useLoaded } from '../../ui/use-loaded';
import { Refusal } from './refusal';

export function RefusalsDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const { value: refusals, error } = useLoaded(`${agent?.sandbox?.refusals} ${agent?.status} ${agent?.pid}`, () =>
    call('sandbox.refusals', { agent: agentId }),
  );
  // A refusal that comes later goes last, so that no button moves under the pointer.
  const [order, setOrder] = useState<string[]>([]);
  const byText = new Map(refusals?.map((refusal) => [accessText(refusal), refusal]));
  const added = [...byText.keys()].filter((text) => !order.includes(text));
  if (added.length > 0) setOrder([...order, ...added]);
  return (
    <Dialog title={`What the sandbox of ${agent?.name ?? 'this agent'} refused`}>
      <div className="stack refusals">
        {order.map((text) => {
          const refusal = byText.get(text);
          return refusal && <Refusal key={text} agentId={agentId} refusal={refusal} />;
        })}
        {refusals?.length === 0 && <p className="dim">Nothing so far.</p>}
      </div>
      <ErrorText text={error} />
      <div className="row">
        <p className="dim small grow">You can revoke what you allow in Settings.</p>
        <button type="button" className="button" data-focus onClick={() => closeDialog()}>
          Close
        </button>
      </div>
    </Dialog>
  );
}
