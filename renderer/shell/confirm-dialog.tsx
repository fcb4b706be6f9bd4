import type { ReactNode } from 'react';
import { errorData } from '../../shared/contract/errors';
import { attempt } from '../ui/toasts';
import { Dialog, DialogButtons } from './dialog';
import { closeDialog, openDialog } from './dialogs';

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

/** Runs the work. If the host refuses it for want of a confirmation, shows the host's reason and offers to run it again. */
export async function withConfirmation(
  labels: Pick<Props, 'title' | 'button'>,
  work: (isConfirmed: boolean) => Promise<unknown>,
): Promise<void> {
  try {
    await work(false);
  } catch (error) {
    const { code, message } = errorData(error);
    if (code !== 'needs-confirmation') throw error;
    openDialog({ kind: 'confirm', ...labels, text: message, run: () => work(true) });
  }
}
