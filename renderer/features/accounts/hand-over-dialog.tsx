import './accounts.css';
import type { ReactNode } from 'react';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useAgent } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { CodeField, Field } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { AccountChoice, ProviderChoice } from './account-choice';

interface Form {
  provider: string;
  account: string;
  model: string;
  /** Absent until the user edits the brief that Muster generated. */
  brief?: string;
}

export function HandOverDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const [{ brief, ...to }, change, clear] = useUnsent<Form>(
    `hand-over ${agentId}`,
    { provider: agent?.provider ?? '', account: agent?.account ?? '', model: '' },
    (form) => form.brief,
  );
  const built = useLoaded(agentId, () => call('agent.brief', { agent: agentId }));
  const { submit, isBusy, error } = useSubmit(async () => {
    const { provider, account, model } = to;
    await call('agent.handOver', {
      agent: agentId,
      provider,
      account: account || undefined,
      model: model.trim() || undefined,
      brief,
    });
    closeDialog('hand-over');
    clear();
  });
  // A key pressed before the brief has arrived would replace all of it.
  const isLoading = brief === undefined && built.key === undefined;
  const isSame = to.provider === agent?.provider && to.account === (agent.account ?? '');
  return (
    <Dialog title={`Hand over ${agent?.name ?? 'the agent'}`} className="wide" onSubmit={submit}>
      <p className="dim">
        It keeps its folder, transcript and queue, and continues in a new session that starts with this brief.
      </p>
      <div className="row">
        <ProviderChoice provider={to.provider} onChange={(provider) => change({ provider, account: '', model: '' })} />
        <AccountChoice {...to} onChange={(account) => change({ account })} />
        <CodeField label="Model" placeholder="Default" value={to.model} onChange={(model) => change({ model })} />
      </div>
      <Field label="Brief">
        {(id) => (
          <textarea
            id={id}
            className="mono brief"
            readOnly={isLoading}
            placeholder={isLoading ? 'Writing the brief…' : undefined}
            value={brief ?? built.value?.text ?? ''}
            onChange={({ target }) => change({ brief: target.value })}
          />
        )}
      </Field>
      <ErrorText text={error ?? built.error} />
      <DialogButtons onCancel={clear}>
        <button
          type="submit"
          className="button primary"
          disabled={isBusy || isSame}
          title={isSame ? 'Choose another provider or account' : undefined}
        >
          {isBusy ? 'Handing over…' : 'Hand over'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
