import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { failureTitle } from '../../../shared/format/wording';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/field';
import { attempt } from '../../ui/toasts';

export function LimitBanner({ agent: { id, status, lastTurn, continuesAt } }: { agent: Agent }): ReactNode {
  const failure = lastTurn?.failure;
  if (failure?.kind !== 'quota' || (status !== 'idle' && status !== 'asleep')) return null;
  return (
    <Banner text={`${failureTitle(failure)}.`}>
      {failure.retryAt !== undefined && (
        <Checkbox
          label="Continue then"
          isOn={continuesAt !== undefined}
          onChange={(isOn) => attempt(call('agent.continueAtReset', { agent: id, isOn }))}
        />
      )}
      <Button run={() => openDialog({ kind: 'hand-over', agentId: id })}>Hand over…</Button>
    </Banner>
  );
}
