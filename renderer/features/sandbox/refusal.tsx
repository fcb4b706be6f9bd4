import './sandbox.css';
import { ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ShownRefusal } from '../../../shared/contract/sandbox/schemas';
import { accessText, refusalStateText } from '../../../shared/format/sandbox-wording';
import { useCanRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { findAgent } from '../../shell/store';
import { Button } from '../../ui/button';

/** One thing that an agent's sandbox refused, with the button that allows it. */
export function Refusal({ agentId, refusal }: { agentId: string; refusal: ShownRefusal }): ReactNode {
  const { state, offer } = refusal;
  const canAllow = useCanRun('sandbox.allow', agentId);
  const Mark = state === 'open' || state === 'closed' ? ShieldX : ShieldCheck;
  const note = refusalStateText(refusal);
  return (
    <section className="refusal row wrap" aria-label={`Refused ${accessText(refusal)}`}>
      <div className="row">
        <Mark size={14} className={Mark === ShieldX ? 'dim' : 'ok'} aria-hidden />
        <div className="grow selectable">
          <p>The sandbox refused {accessText(refusal)}</p>
          {note && <p className="dim small">{note}</p>}
        </div>
      </div>
      {state === 'open' && offer && canAllow && (
        <Button run={() => call('sandbox.allow', { workspaceId: findAgent(agentId)?.workspaceId ?? '', ...offer })}>
          Allow for this workspace
        </Button>
      )}
    </section>
  );
}
