import { type ReactNode, useState } from 'react';
import { consentText } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { useEvent } from '../../shell/host-events';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';

interface Props {
  workspaceId: string;
  /** It stays once the user has agreed. */
  isWhole?: boolean;
  /** The form around it says already why there is no sandbox. */
  omitsReason?: boolean;
}

/** Shows only on a machine with no sandbox. */
export function CheckConsentCard({ workspaceId, isWhole, omitsReason }: Props): ReactNode {
  const [changes, setChanges] = useState(0);
  useEvent('check-consent', () => setChanges((count) => count + 1));
  const { value } = useLoaded(`${workspaceId} ${changes}`, () => call('check.consent', { workspaceId }));
  if (!value || value.sandbox.isAvailable || (value.isGiven && !isWhole)) return null;
  const { isGiven, sandbox } = value;
  const set = (wanted: boolean): Promise<unknown> => call('check.setConsent', { workspaceId, isGiven: wanted });
  return (
    <section className={`card ${isGiven ? '' : 'attention'}`} aria-label="Checks without a sandbox">
      <p>{consentText(value)}</p>
      {!omitsReason && (
        <p className="dim small selectable">
          {sandbox.reason} {sandbox.command && <code>{sandbox.command}</code>}
        </p>
      )}
      {/* The two buttons are at opposite ends, so that a double click does not press both. */}
      <div className="row">
        {isGiven ? <span className="grow" /> : <Button run={() => set(true)}>Run checks without a sandbox</Button>}
        {isGiven && <Button run={() => set(false)}>Stop allowing</Button>}
      </div>
    </section>
  );
}
