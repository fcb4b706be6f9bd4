import './undo-dialog.css';
import { type ReactNode, useState } from 'react';
import { VList } from 'virtua';
import { errorData } from '../../../shared/contract/errors';
import { counted, listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import type { Dialogs } from '../../shell/dialogs';
import { closeDialog } from '../../shell/dialogs';
import { ErrorText } from '../../ui/error-text';
import { Checkbox } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';
import { applyUndo } from './undo';

const ROW_PX = 26;
const SHOWN_ROWS = 9;

/** Lists what an undo or a redo would change, and has the user confirm each risk separately. */
export function UndoDialog({ agentId: agent, direction, checkpoint }: Dialogs['undo']): ReactNode {
  const [keep, setKeep] = useState<string[]>();
  const [agreed, setAgreed] = useState<string[]>([]);
  const [failure, setFailure] = useState<{ text: string; round: number }>();
  const [isBusy, setBusy] = useState(false);
  const wanted = JSON.stringify([keep, failure?.round]);
  const {
    value: preview,
    error,
    key,
  } = useLoaded(wanted, () => call('turn.preview', { agent, direction, checkpoint, keep }));
  const { files = [], clashes = [], alongside = [], busy = [], seq, tree } = preview ?? {};
  const kept = new Set(keep ?? files.flatMap(({ path, isKept }) => (isKept ? path : [])));
  const verb = direction === 'undo' ? 'Undo' : 'Redo';
  const risks = {
    force: clashes.length > 0 && `Overwrite the later edits that clash, in ${listed(clashes, 5)}`,
    shared: alongside.length > 0 && `Also undo what ${listed(alongside)} did in this folder during the turn`,
    now: busy.length > 0 && `Change the files while ${listed(busy)} is at work in this folder`,
  };
  const asked = Object.values(risks).filter((risk) => risk !== false);
  const count = files.length - kept.size;
  const isReady = preview && key === wanted && !isBusy && count > 0 && asked.every((risk) => agreed.includes(risk));
  const submit = async (): Promise<void> => {
    if (!isReady) return;
    setBusy(true);
    const consent = { force: Boolean(risks.force), shared: Boolean(risks.shared), now: Boolean(risks.now) };
    try {
      await applyUndo(direction, { agent, checkpoint, tree, keep: [...kept], ...consent });
      closeDialog('undo');
    } catch (thrown) {
      setFailure({ text: errorData(thrown).message, round: (failure?.round ?? 0) + 1 });
      setAgreed([]);
      setBusy(false);
    }
  };
  return (
    <Dialog title={`${verb} ${preview && seq === undefined ? 'the revert' : 'the turn'}?`} onSubmit={submit}>
      <VList style={{ height: Math.min(files.length, SHOWN_ROWS) * ROW_PX }} data={files} itemSize={ROW_PX}>
        {({ path, isUnnamed }) => (
          <label key={path} className="row undone-file">
            <input
              type="checkbox"
              checked={!kept.has(path)}
              onChange={({ target }) =>
                setKeep(target.checked ? [...kept].filter((other) => other !== path) : [...kept, path])
              }
            />
            <span className="grow truncate mono" title={path}>
              {path}
            </span>
            {isUnnamed && <span className="warn small nowrap">named by no tool call</span>}
          </label>
        )}
      </VList>
      {files.some(({ isUnnamed }) => isUnnamed) && (
        <p className="dim">
          A file that none of the turn's tool calls names may be your own edit. Untick it to keep it as it is.
        </p>
      )}
      {asked.length > 0 && (
        <div className="card attention">
          {asked.map((risk) => (
            <Checkbox
              key={risk}
              label={risk}
              isOn={agreed.includes(risk)}
              onChange={(isOn) => setAgreed(isOn ? [...agreed, risk] : agreed.filter((other) => other !== risk))}
            />
          ))}
        </div>
      )}
      <p className="dim">The files are saved first, and {direction === 'undo' ? 'Redo' : 'Undo'} brings them back.</p>
      <ErrorText text={error ?? failure?.text} />
      <DialogButtons>
        <button
          type="submit"
          className={`button ${asked.length > 0 ? 'danger' : 'primary'}`}
          data-focus
          aria-disabled={!isReady}
        >
          {preview ? `${verb} ${counted(count, 'file')}` : verb}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
