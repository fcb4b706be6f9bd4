import type { ReactNode } from 'react';
import { attempt } from '../ui/toasts';
import { Dialog, DialogButtons } from './dialog';
import { closeDialog, type DialogState } from './dialogs';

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
