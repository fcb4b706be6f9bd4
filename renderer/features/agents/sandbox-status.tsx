import { type ReactNode, useEffect } from 'react';
import { create } from 'zustand';
import type { SandboxStatus } from '../../../shared/contract/sandbox/schemas';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { CopyableCommand } from './probe';

/** It counts as available until the host has answered. The host refuses the mode if it is not. */
const useStatus = create<SandboxStatus>(() => ({ isAvailable: true }));

let checking: Promise<void> | undefined;

function checkSandbox(): Promise<void> {
  checking ??= call('sandbox.status', {})
    .then((status) => useStatus.setState(status, true))
    .finally(() => {
      checking = undefined;
    });
  return checking;
}

/** Whether this machine has a sandbox. Each view that shows it asks again, since the user may just have installed it. */
export function useSandboxStatus(): SandboxStatus {
  // The page says elsewhere that its host is out of reach.
  useEffect(() => void checkSandbox().catch(() => {}), []);
  return useStatus();
}

/** Says why there is no sandbox, and how to get one. */
export function SandboxAdvice(): ReactNode {
  const { isAvailable, reason, command } = useSandboxStatus();
  if (isAvailable) return null;
  return (
    <section className="small" aria-label="No sandbox">
      <p className="dim selectable">
        {reason} {command && 'To get it, run this in a terminal:'}
      </p>
      {command && (
        <div className="row">
          <CopyableCommand command={command} />
          <Button run={checkSandbox}>Check for it</Button>
        </div>
      )}
    </section>
  );
}
