import './setup.css';
import { Fragment, type ReactNode } from 'react';
import { MusterError } from '../../../shared/contract/errors';
import type { SetupFile } from '../../../shared/contract/worktrees/schemas';
import { describeReplaced, proposedLines } from '../../../shared/format/setup-lines';
import { setupFields } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { attempt } from '../../ui/toasts';
import { useSubmit } from '../../ui/use-submit';
import { openFile } from '../files/open';
import { CheckConsentCard } from './check-consent';
import { SetupFields, type SetupForm, SetupPlace, useSetupForm } from './setup-form';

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

/** The commands of the workspace's file. Without `isWhole`, it shows them only while they need confirming. */
function FileCard({ form, isWhole }: { form: SetupForm; isWhole?: boolean }): ReactNode {
  const { workspaceId, setup, error, reloadAfter } = form;
  if (setup?.source !== 'file' || !setup.file) return <ErrorText text={error} />;
  const { path, file, digest, isConfirmed, replaced } = setup;
  if (isConfirmed && !isWhole) return null;
  return (
    <div className={`card ${isConfirmed ? '' : 'attention'}`}>
      <p>
        {isConfirmed
          ? 'These commands are in .muster/workspace.yml.'
          : 'The commands in .muster/workspace.yml are new or have changed. They run only once you confirm them.'}
      </p>
      <Commands file={file} />
      {replaced && (
        <details>
          <summary>{describeReplaced(setup)}</summary>
          <Commands file={replaced} />
        </details>
      )}
      <div className="row">
        {!isConfirmed && (
          <Button variant="button primary" run={() => reloadAfter(call('setup.confirm', { workspaceId, digest }))}>
            Confirm
          </Button>
        )}
        <Button run={() => openFile(path)}>Edit the file</Button>
      </div>
    </div>
  );
}

/** For a form that makes worktrees. Submitting that form accepts the proposal. */
export function ProposalCard({ form }: { form: SetupForm }): ReactNode {
  if (!form.setup?.proposal) return <FileCard form={form} />;
  return (
    <section className="card" aria-label="Proposed set-up">
      <div className="row">
        <span className="grow strong">Proposed set-up for new worktrees</span>
        <SetupPlace form={form} />
      </div>
      <SetupFields form={form} />
      {form.place !== 'none' && (
        <p className="dim small">Each gets the copied files, then runs setup. The check must pass before work lands.</p>
      )}
    </section>
  );
}

/** The text of the button that submits such a form. */
export const startLabel = ({ setup, place }: SetupForm, usual: string): string =>
  setup?.proposal && place !== 'none' ? 'Accept and start' : usual;

/** For a form that works without a set-up. It shows only what needs the user's decision. */
export function SetupCard({ workspaceId, onSaved }: { workspaceId: string; onSaved(): void }): ReactNode {
  const form = useSetupForm(workspaceId);
  if (!form.setup?.proposal) return <FileCard form={form} />;
  const save = (): Promise<void> => form.save().then(onSaved);
  return (
    <details>
      <summary>This workspace has no set-up yet</summary>
      <div className="card">
        <SetupFields form={form} onEnter={() => attempt(save())} />
        <div className="row">
          <SetupPlace form={form} />
          <Button run={save}>Save</Button>
        </div>
      </div>
    </details>
  );
}

function introduction({ setup }: SetupForm): string {
  if (setup?.proposal) return 'Muster proposes these from the repository. They run only once you save them.';
  if (setup?.digest)
    return 'These are kept in Muster. A .muster/workspace.yml in the repository would take their place.';
  return 'This workspace has no set-up. You can keep one in Muster, or in its .muster/workspace.yml.';
}

export function SetupDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const form = useSetupForm(workspaceId);
  const isEditable = form.setup !== undefined && form.setup.source !== 'file';
  const { submit, isBusy, error, clearError } = useSubmit(async () => {
    await form.save();
    closeDialog('setup');
  });
  const proposeAgain = async (): Promise<void> => {
    const { proposal } = await call('setup.propose', { workspaceId });
    if (!proposal) throw new MusterError('nothing-to-do', 'There is nothing in this folder to propose commands from.');
    form.edit(proposedLines(proposal));
  };
  if (!isEditable)
    return (
      <Dialog title="Set-up commands">
        <FileCard form={form} isWhole />
        <CheckConsentCard workspaceId={workspaceId} isWhole />
        <DialogButtons cancel="Close" />
      </Dialog>
    );
  return (
    <Dialog title="Set-up commands" onSubmit={submit} onAction={clearError}>
      <p>{introduction(form)}</p>
      <SetupFields form={form} hasAllLines />
      <div className="row">
        <SetupPlace form={form} />
        {form.setup?.source && form.place !== 'none' && <Button run={proposeAgain}>Fill in from the repository</Button>}
      </div>
      <CheckConsentCard workspaceId={workspaceId} isWhole />
      <ErrorText text={error} />
      <DialogButtons onCancel={form.clear}>
        <button type="submit" className="button primary" disabled={isBusy}>
          Save
        </button>
      </DialogButtons>
    </Dialog>
  );
}
