import type { ReactNode } from 'react';
import { attempt } from '../ui/toasts';
import { Dialog, DialogButtons } from './dialog';
import { closeDialog } from './dialogs';

interface Props {
  title: string;
  text: string;
  button: string;
  run(): Promise<unknown>;
}

declare module './dialogs' {
  interface Dialogs {
    confirm: Props;
  }
}

export function ConfirmDialog({ title, text, button, run }: Props): ReactNode {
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
