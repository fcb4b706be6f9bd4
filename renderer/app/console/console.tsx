import type { ReactNode } from 'react';
import { Inbox } from '../../features/inbox/inbox';
import { RosterGroups } from '../../features/roster/roster';
import { focusedAgentId } from '../../shell/on-screen';
import { Overlays } from '../../shell/overlays';
import { useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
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

function ConsoleLayout(): ReactNode {
  const agentId = useLayout(focusedAgentId);
  const isLost = useConnection(({ state }) => state !== 'open');
  const mayAsk = usePermission() === 'default';
  const host = useHost(({ mesh }) => mesh?.name);
  return (
    <div className="console" data-shows={agentId ? 'agent' : 'roster'}>
      {isLost && <Banner text="The connection is lost, so this may be out of date. Trying again…" isError />}
      <nav className="roster" aria-label="Roster" inert={isLost}>
        <header className="row">
          <h1 className="grow truncate">Muster{host && ` on ${host}`}</h1>
          {mayAsk && <Button run={askPermission}>Notify me</Button>}
        </header>
        <Inbox />
        <RosterGroups />
      </nav>
      <main inert={isLost}>
        {agentId ? (
          <AgentView key={agentId} agentId={agentId} />
        ) : (
          <p className="empty">Choose an agent on the roster.</p>
        )}
      </main>
      <Overlays />
      <SpokenStatus />
    </div>
  );
}

/** `connection` is the connection whose snapshot the page has. */
export function Console({ connection }: { connection: number }): ReactNode {
  const { state } = useConnection();
  if (state === 'signed-out')
    return (
      <Message title="This browser is not signed in">
        A link works once, for ten minutes. Run <code>muster console</code> on the host for a new one.
      </Message>
    );
  return connection === 0 ? <Message title="Connecting to Muster…" /> : <ConsoleLayout key={connection} />;
}
