import './setup.css';
import { Fragment, type ReactNode, useState } from 'react';
import type { Setup, SetupFile } from '../../../shared/contract/worktrees/schemas';
import { setupFields } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { type Loaded, useLoaded } from '../../ui/use-loaded';
import { openFile } from '../files/open';

const EXAMPLE = `copy: [.env]         # ignored files that a new worktree needs
setup: make deps     # before its agent starts
run: make serve      # the Run button
check: make test     # must pass before a landing
teardown: make clean # before it is archived`;

export function useSetup(workspaceId: string): Loaded<Setup> & { change(changing: Promise<Setup>): Promise<unknown> } {
  const [count, setCount] = useState(0);
  const loaded = useLoaded(`${workspaceId} ${count}`, () => call('setup.read', { workspaceId }));
  return { ...loaded, change: (changing) => changing.finally(() => setCount((before) => before + 1)) };
}

export function Commands({ file }: { file: SetupFile }): ReactNode {
  return (
    <dl className="commands">
      {setupFields(file).map(([name, value]) => (
        <Fragment key={name}>
          <dt className="dim small">{name}</dt>
          <dd>
            <code>{value}</code>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

/** Without `isWhole`, it shows only what needs the user's decision. */
export function SetupCard({ workspaceId, isWhole }: { workspaceId: string; isWhole?: boolean }): ReactNode {
  const { value: setup, error, change } = useSetup(workspaceId);
  if (!setup) return <ErrorText text={error} />;
  const { path, file, digest, isConfirmed, suggestion } = setup;
  if (suggestion)
    return (
      <details open={isWhole}>
        <summary>Nothing sets up a new worktree yet</summary>
        <div className="card">
          <pre>{suggestion.trimEnd()}</pre>
          <div>
            <Button run={() => change(call('setup.write', { workspaceId }))}>Save as .muster/workspace.yml</Button>
          </div>
        </div>
      </details>
    );
  if (!file)
    return (
      isWhole && (
        <>
          <p>
            There are none yet. Write <code>{path}</code>, with any of these lines:
          </p>
          <pre className="card">{EXAMPLE}</pre>
        </>
      )
    );
  if (isConfirmed && !isWhole) return null;
  return (
    <div className={`card ${isConfirmed ? '' : 'attention'}`}>
      {!isConfirmed && <p>These commands are new or have changed. They run only once you confirm them.</p>}
      <Commands file={file} />
      <div className="row">
        {!isConfirmed && (
          <Button variant="button primary" run={() => change(call('setup.confirm', { workspaceId, digest }))}>
            Confirm
          </Button>
        )}
        <Button run={() => openFile(path)}>Edit the file</Button>
      </div>
    </div>
  );
}

export function SetupDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  return (
    <Dialog title="Set-up commands">
      <SetupCard workspaceId={workspaceId} isWhole />
      <DialogButtons cancel="Close" />
    </Dialog>
  );
}
