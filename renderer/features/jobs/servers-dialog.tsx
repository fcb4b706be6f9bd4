import type { ReactNode } from 'react';
import type { ServerAddress } from '../../../shared/contract/jobs/schemas';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useAgent } from '../../shell/store';
import { openLink } from '../files/open';
import { serverOf } from './shown-job';

/** A server that ends keeps its line, so that no button moves under the pointer. */
export function ServersDialog({ agentId, servers }: { agentId: string; servers: ServerAddress[] }): ReactNode {
  const agent = useAgent(agentId);
  const isRunning = ({ url, program }: ServerAddress): boolean =>
    program === undefined
      ? !!agent && !!serverOf(agent)
      : !!agent?.sandbox?.servers?.some(({ port }) => url.endsWith(`:${port}`));
  const open = (url: string): void => {
    closeDialog();
    openLink(url);
  };
  return (
    <Dialog title={`Open a server of ${agent?.name ?? 'this agent'}`}>
      {servers.map((server, index) => (
        <div key={server.url} className="row">
          <span className="grow truncate">
            <span className="strong">{server.program ?? 'The run command'}</span>{' '}
            <span className="dim selectable">{server.url}</span>
          </span>
          <button
            type="button"
            className={index === 0 ? 'button primary' : 'button'}
            aria-label={`Open ${server.url}`}
            data-focus={index === 0 || undefined}
            disabled={!isRunning(server)}
            onClick={() => open(server.url)}
          >
            {isRunning(server) ? 'Open' : 'Ended'}
          </button>
        </div>
      ))}
      <DialogButtons />
    </Dialog>
  );
}
