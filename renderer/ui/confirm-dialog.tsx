import type { ReactNode } from 'react';
import { closeDialog, type DialogState } from '../state/dialogs';
import { attempt } from '../state/toasts';
import { Dialog, DialogButtons } from './dialog';

export function ConfirmDialog({ title, text, button, run }: Extract<DialogState, { kind: 'confirm' }>): ReactNode {
  const confirm = (): void => {
    closeDialog();
    void attempt(run());
  };
  return (
    <Dialog title={title} onSubmit={confirm}>
      <p className="selectable">{text}</p>
      <DialogButtons>
        <button type="submit" className="button danger">
          {button}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
