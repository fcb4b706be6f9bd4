import type { ReactNode } from 'react';
import { StopDialog } from '../../features/agents/agent-dialogs';
import { Inbox } from '../../features/inbox/inbox';
import { Groups } from '../../features/roster/roster';
import { ConfirmDialog } from '../../shell/confirm-dialog';
import { useDialogs } from '../../shell/dialogs';
import { focusedAgentId } from '../../shell/layout';
import { useAgent, useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { Toasts } from '../../shell/toast-list';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { OpenMenu } from '../../ui/menu';
import { SpokenStatus } from '../spoken-status';
import { AgentView } from './agent-view';
import { useConnection } from './connection';
import { askPermission, usePermission } from './notifications';

function Message({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <main className="empty">
      <h1>{title}</h1>
      <p>{children}</p>
    </main>
  );
}

function Shown(): ReactNode {
  const agent = useAgent(useLayout(focusedAgentId));
  const isLost = useConnection(({ state }) => state !== 'open');
  const mayAsk = usePermission() === 'default';
  const host = useHost(({ mesh }) => mesh?.name);
  const dialog = useDialogs(({ queue }) => queue[0]);
  return (
    <div className="console" data-shows={agent ? 'agent' : 'roster'}>
      {isLost && <Banner text="The connection is lost, so this may be out of date. Trying again…" isError />}
      <nav className="roster" aria-label="Roster" inert={isLost}>
        <header className="row">
          <h1 className="grow cut">Muster{host && ` on ${host}`}</h1>
          {mayAsk && <Button run={askPermission}>Notify me</Button>}
        </header>
        <Inbox />
        <Groups />
      </nav>
      <main inert={isLost}>
        {agent ? <AgentView key={agent.id} agent={agent} /> : <p className="empty">Choose an agent on the roster.</p>}
      </main>
      {dialog?.kind === 'stop' && <StopDialog agentId={dialog.agentId} />}
      {dialog?.kind === 'confirm' && <ConfirmDialog {...dialog} />}
      <OpenMenu />
      <Toasts />
      <SpokenStatus />
    </div>
  );
}

/** `round` is the connection whose snapshot the page has. */
export function Console({ round }: { round: number }): ReactNode {
  const { state } = useConnection();
  if (state === 'signed-out')
    return (
      <Message title="This browser is not signed in">
        A link works once, for ten minutes. Run <code>muster console</code> on the host for a new one.
      </Message>
    );
  return round === 0 ? <Message title="Connecting to Muster…" /> : <Shown key={round} />;
}
