import './dialog.css';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { guardDialog } from '../ui/double-press';
import { closeDialog } from './dialogs';

interface Props {
  title: string;
  /** For a dialog that has its own heading, or needs none. */
  isTitleHidden?: boolean;
  className?: string;
  onSubmit?(): void;
  /** Called when any button in it is clicked, which may have fixed the error on display. */
  onAction?(): void;
  children: ReactNode;
}

/** A modal form. The control with `data-focus` gets the focus. */
export function Dialog({ title, isTitleHidden, className = '', onSubmit, onAction, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('[data-focus]')?.focus();
    return dialog.current ? guardDialog(dialog.current) : undefined;
  }, []);
  // On `cancel`, since `close` comes a frame later and a shortcut pressed in between would be lost.
  const onCancel = (): void => {
    // Closing it before it unmounts returns the focus to where it was.
    dialog.current?.close();
    closeDialog();
  };
  return (
    <dialog ref={dialog} className={`dialog ${className}`} aria-label={title} onCancel={onCancel}>
      <form
        className="stack"
        onClickCapture={({ target }) => target instanceof HTMLButtonElement && onAction?.()}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        {!isTitleHidden && <h2>{title}</h2>}
        {children}
      </form>
    </dialog>
  );
}

export function DialogButtons({
  cancel = 'Cancel',
  focusesCancel,
  onCancel,
  children,
}: {
  cancel?: string;
  focusesCancel?: true;
  /** Discards what was typed. Esc only closes the dialog. */
  onCancel?(): void;
  children?: ReactNode;
}): ReactNode {
  const close = (): void => {
    closeDialog();
    onCancel?.();
  };
  return (
    <div className="row buttons">
      <button type="button" className="button" data-focus={focusesCancel} onClick={close}>
        {cancel}
      </button>
      {children}
    </div>
  );
}
