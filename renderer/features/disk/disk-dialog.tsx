import './disk.css';
import { type ReactNode, useState } from 'react';
import type { CleanUp } from '../../../shared/contract/disk/schemas';
import { errorData } from '../../../shared/contract/errors';
import { bytesText, cleanablesOf, cleanedText, lastCleanUpText, totalBytes } from '../../../shared/format/disk-wording';
import { counted } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog, type Dialogs } from '../../shell/dialogs';
import { Busy } from '../../ui/busy';
import { ErrorText } from '../../ui/error-text';
import { showToast } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { GroupUsage } from './group-usage';

const CHANGED = 'Something has changed since it was listed, so nothing was removed. Look at the list again.';

/** What Muster keeps on disk. "Clean up" removes the ticked items, each only if it is still as shown. */
export function DiskDialog({ workspaceId }: Dialogs['disk']): ReactNode {
  const [round, setRound] = useState(0);
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const [isCleaning, setCleaning] = useState(false);
  const [failure, setFailure] = useState<string>();
  // A clean-up that began before the dialog opened changes the list, so that is measured once it has ended.
  const {
    value: groups,
    error,
    key,
  } = useLoaded(`${round}`, () =>
    call('disk.lastCleanUp', { wait: true }).then(() => call('disk.usage', { workspaceId })),
  );
  const last = useLoaded(`${key}`, () => call('disk.lastCleanUp', {})).value?.last;
  const isMeasuring = key !== `${round}`;
  const isTicked = ({ id, isSuggested }: CleanUp): boolean => ticks[id] ?? isSuggested;
  const ticked = cleanablesOf(groups ?? []).filter(({ cleanUp }) => isTicked(cleanUp));
  const hasLosses = ticked.some(({ cleanUp }) => cleanUp.losses.length > 0);
  const isReady = ticked.length > 0 && !isMeasuring && !isCleaning;

  const clean = async (): Promise<void> => {
    if (!isReady) return;
    setCleaning(true);
    setFailure(undefined);
    try {
      const cleaned = await call('disk.clean', { ids: ticked.map(({ cleanUp }) => cleanUp.id) });
      closeDialog('disk');
      showToast(cleanedText(cleaned), cleaned.kept.length > 0);
    } catch (thrown) {
      const { code, message } = errorData(thrown);
      setFailure(code === 'changed' ? CHANGED : message);
      setRound(round + 1);
      setCleaning(false);
    }
  };

  return (
    <Dialog title="Disk space" className="wide disk" onSubmit={clean}>
      {last && <p className={`small disk-last ${last.kept.length > 0 ? 'warn' : 'dim'}`}>{lastCleanUpText(last)}</p>}
      {groups?.length === 0 && <p className="dim">Muster keeps nothing on disk for this workspace.</p>}
      <Busy isBusy={isMeasuring || isCleaning}>
        <div className="stack">
          {groups?.map((group) => (
            <GroupUsage
              key={group.workspaceId ?? ''}
              group={group}
              isTicked={isTicked}
              onTick={(id, isOn) => setTicks({ ...ticks, [id]: isOn })}
            />
          ))}
        </div>
      </Busy>
      <ErrorText text={error ?? failure} />
      <DialogButtons cancel="Close" focusesCancel>
        <span role="status" className="grow dim disk-status">
          {isCleaning
            ? 'Cleaning up… This goes on if you close the dialog.'
            : isMeasuring
              ? 'Measuring…'
              : groups && `${bytesText(totalBytes(groups))} in all`}
        </span>
        <button type="submit" className={`button ${hasLosses ? 'danger' : 'primary'}`} aria-disabled={!isReady}>
          {ticked.length > 0
            ? `Clean up ${counted(ticked.length, 'item')}, ${bytesText(totalBytes(ticked))}`
            : 'Clean up'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
