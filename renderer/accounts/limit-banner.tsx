import type { ReactNode } from 'react';
import type { Agent } from '../../shared/contract/agents/schemas';
import { failureTitle } from '../../shared/format/wording';
import { call } from '../state/bridge';
import { openDialog } from '../state/dialogs';
import { attempt } from '../state/toasts';
import { Banner } from '../ui/banner';
import { Button } from '../ui/button';
import { Tick } from '../ui/field';

export function LimitBanner({ agent: { id, status, lastTurn, continuesAt, mirror } }: { agent: Agent }): ReactNode {
  const failure = lastTurn?.failure;
  if (failure?.kind !== 'quota' || mirror || (status !== 'idle' && status !== 'asleep')) return null;
  return (
    <Banner text={`${failureTitle(failure)}.`}>
      {failure.retryAt !== undefined && (
        <Tick
          label="Continue then"
          isOn={continuesAt !== undefined}
          onChange={(isOn) => attempt(call('agent.continueAtReset', { agent: id, isOn }))}
        />
      )}
      <Button run={() => openDialog({ kind: 'hand-over', agentId: id })}>Hand over…</Button>
    </Banner>
  );
}
