import './sandbox.css';
import { ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { canRun } from '../../shell/access';
import { openDialog } from '../../shell/dialogs';
import { Button } from '../../ui/button';

/** A terminal shows no transcript, so its user finds the refusals here. */
export function RefusalsButton({ agent }: { agent: Agent }): ReactNode {
  const count = agent.sandbox?.refusals ?? 0;
  if (count === 0 || !canRun('sandbox.refusals', agent)) return null;
  return (
    <span className="refusals-button small nowrap">
      <Button
        variant="text-button"
        title="Show what the sandbox refused"
        run={() => openDialog({ kind: 'refusals', agentId: agent.id })}
      >
        <ShieldX size={13} aria-hidden /> {count} refused
      </Button>
    </span>
  );
}
