import type { ReactNode } from 'react';
import { Suspense } from 'react';
import { OpenMenu } from '../ui/menu';
import { dialogView, useDialogs } from './dialogs';
import { ToastList } from './toast-list';

function OpenDialog(): ReactNode {
  const dialog = useDialogs(({ queue }) => queue[0]);
  const View = dialog && dialogView(dialog);
  return <Suspense>{View && <View key={JSON.stringify(dialog)} {...dialog} />}</Suspense>;
}

/** What appears above a page's layout: the open dialog, the open menu and the toasts. */
export function Overlays(): ReactNode {
  return (
    <>
      <OpenDialog />
      <OpenMenu />
      <ToastList />
    </>
  );
}
