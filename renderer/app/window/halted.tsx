import type { ReactNode } from 'react';
import type { Halt } from '../../../shared/contract/host/schemas';
import { call, desktop } from '../../shell/bridge';
import { ToastList } from '../../shell/toast-list';
import { Button } from '../../ui/button';

/** Replaces the whole window while the host is halted, since any status would be out of date. */
export function Halted({ halt: { code, message, backupAt } }: { halt: Halt }): ReactNode {
  const backup = backupAt && new Date(backupAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return (
    <main className="halted">
      <div className="stack" role="alert">
        <h1>{code === 'damaged' ? 'The database is damaged' : 'Muster cannot save'}</h1>
        <p className="selectable">{message}</p>
        <p className="dim">
          Your agents are still running.{' '}
          {code === 'unwritable'
            ? 'Once Muster can write again it catches up with them by itself.'
            : `The damaged file is kept aside, and your repositories and worktrees are not touched. ${backup ? 'What Muster stored since the backup is not in it.' : 'There is no backup.'}`}
        </p>
        <div className="row wrap">
          {code === 'damaged' && backup && (
            <Button variant="button primary" run={() => call('host.recover', { from: 'backup' })}>
              Continue from the backup of {backup}
            </Button>
          )}
          {code === 'damaged' && <Button run={() => call('host.recover', { from: 'nothing' })}>Start empty</Button>}
          <Button run={() => desktop('quit', { agents: 'leave' })}>Quit</Button>
        </div>
      </div>
      <ToastList />
    </main>
  );
}
