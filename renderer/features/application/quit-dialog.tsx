import { type ReactNode, useState } from 'react';
import { desktop } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { attempt } from '../../ui/toasts';

export function QuitDialog(): ReactNode {
  const [isStopping, setStopping] = useState(false);
  const quit = async (agents: 'leave' | 'stop'): Promise<void> => {
    setStopping(agents === 'stop');
    await attempt(desktop('quit', { agents }));
    setStopping(false);
  };
  return (
    <Dialog title="Quit while agents are working?" onSubmit={() => quit('leave')}>
      <p>
        They can keep working without Muster, and will be here with their screens when you come back. Until then you get
        no notifications.
      </p>
      <DialogButtons>
        <button type="button" className="button" disabled={isStopping} onClick={() => quit('stop')}>
          {isStopping ? 'Stopping…' : 'Stop them and quit'}
        </button>
        <button type="submit" className="button primary" data-focus disabled={isStopping}>
          Leave them running
        </button>
      </DialogButtons>
    </Dialog>
  );
}
