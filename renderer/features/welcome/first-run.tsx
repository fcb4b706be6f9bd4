import './first-run.css';
import { Check, Folder } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { actions } from '../../../shared/contract/desktop/actions';
import type { Probe, ProviderInfo } from '../../../shared/contract/providers/schemas';
import { fileName } from '../../../shared/util/files';
import { runAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { agentProviders } from '../../shell/store';
import { Button } from '../../ui/button';
import { Elapsed } from '../../ui/elapsed';
import { ErrorText } from '../../ui/error-text';
import { focusOnMountIfFree } from '../../ui/focus';
import { useLoaded } from '../../ui/use-loaded';
import { CopyableCommand } from '../agents/probe';
import { SandboxAdvice } from '../agents/sandbox-status';
import { addFolders } from '../workspaces/add-folders';

const SHOWN_FOLDERS = 5;

type Found = ProviderInfo & Probe;

async function findClis(refresh: boolean): Promise<Found[]> {
  const probe = async (provider: ProviderInfo, at: number): Promise<Found> => ({
    ...provider,
    ...(await call('provider.probe', { provider: provider.id, refresh: refresh && at === 0 })),
  });
  return Promise.all(agentProviders().map(probe));
}

function Clis(): ReactNode {
  const [round, setRound] = useState(0);
  const { value: all, error, key } = useLoaded(`${round}`, () => findClis(round > 0));
  if (key !== `${round}`) return <p role="status">Looking for your agents' CLIs…</p>;
  const ready = all?.filter(({ state }) => state === 'ready') ?? [];
  const installed = all?.filter(({ state }) => state !== 'missing') ?? [];
  const toFix = (installed.length > 0 ? installed : all)?.filter(({ advice }) => advice) ?? [];
  return (
    <section className="stack" aria-label="Agents' CLIs">
      {ready.length > 0 && (
        <p className="row wrap" role="status">
          <Check size={14} className="ok" aria-hidden /> Found {ready.map(({ label }) => label).join(', ')}.
        </p>
      )}
      {toFix.length > 0 && (
        <div className={`card ${ready.length === 0 ? 'attention' : ''}`}>
          {installed.length === 0 && <p role="status">No agent's CLI was found. Install one of these in a terminal:</p>}
          {toFix.map(({ id, label, advice }) => (
            <div key={id}>
              <p className="small selectable">{installed.length > 0 ? advice?.text : label}</p>
              {advice?.command && <CopyableCommand command={advice.command} />}
            </div>
          ))}
          <div className="row buttons">
            <Button run={() => setRound(round + 1)}>Check again</Button>
          </div>
        </div>
      )}
      <ErrorText text={error} />
    </section>
  );
}

/** The window when there is no workspace. It leads the user to pick a folder, trust it and type a task. */
export function FirstRun(): ReactNode {
  const { value: folders = [] } = useLoaded('', () => call('history.folders', {}));
  return (
    <main className="first-run">
      <div className="stack">
        <h1>Drop a folder here</h1>
        <p className="dim">
          Muster runs your own coding agents in it, and tells you the moment one needs you or is done.
        </p>
        {folders.length > 0 && (
          <ul aria-label="Recent projects">
            {folders.slice(0, SHOWN_FOLDERS).map(({ path, at }, index) => (
              <li key={path}>
                <button
                  ref={index === 0 ? focusOnMountIfFree : undefined}
                  type="button"
                  className="row"
                  title={path}
                  onClick={() => addFolders([path])}
                >
                  <Folder size={14} aria-hidden />
                  <span className="strong nowrap">{fileName(path)}</span>
                  <span className="dim small grow truncate">{path}</span>
                  <Elapsed since={at} />
                </button>
              </li>
            ))}
          </ul>
        )}
        <div className="row">
          <Button variant="button primary" run={() => runAction('add-folder')}>
            {actions['add-folder'].label}…
          </Button>
        </div>
        <Clis />
        <SandboxAdvice />
      </div>
    </main>
  );
}
