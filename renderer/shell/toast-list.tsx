import './toast-list.css';
import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { IconButton } from '../ui/icon-button';
import { dismissToast, useToasts } from '../ui/toasts';
import { useDialogs } from './dialogs';

export function ToastList(): ReactNode {
  const { toasts } = useToasts();
  const dialog = useDialogs(({ queue }) => queue[0]);
  const popover = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: showing it again puts it above a dialog that has opened
  useEffect(() => {
    popover.current?.hidePopover();
    popover.current?.showPopover();
  }, [dialog, toasts]);
  return (
    <div ref={popover} className="toasts" popover="manual">
      {toasts.map((toast) => (
        <div key={toast.text} className="card" role={toast.isError ? 'alert' : 'status'}>
          <span className="selectable">{toast.text}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismissToast(toast)} />
        </div>
      ))}
    </div>
  );
}
