import './accounts.css';
import { type ReactNode, useState } from 'react';
import { call } from '../state/bridge';
import { closeDialog } from '../state/dialogs';
import { useAgent } from '../state/host';
import { useLoaded } from '../state/use-loaded';
import { useSubmit } from '../state/use-submit';
import { Dialog, DialogButtons, ErrorText } from '../ui/dialog';
import { CodeField, Field } from '../ui/field';
import { AccountChoice, ProviderChoice } from './account-choice';

export function HandOverDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const [to, setTo] = useState({ provider: agent?.provider ?? '', account: agent?.account ?? '', model: '' });
  const built = useLoaded(agentId, () => call('agent.brief', { agent: agentId }));
  const [edited, setEdited] = useState<string>();
  const { submit, isBusy, error } = useSubmit(async () => {
    const { provider, account, model } = to;
    await call('agent.handOver', {
      agent: agentId,
      provider,
      account: account || undefined,
      model: model.trim() || undefined,
      brief: edited,
    });
    closeDialog('hand-over');
  });
  const isSame = to.provider === agent?.provider && to.account === (agent.account ?? '');
  return (
    <Dialog title={`Hand over ${agent?.name ?? 'the agent'}`} className="wide" onSubmit={submit}>
      <p className="dim">
        It keeps its folder, transcript and queue, and goes on in a new session that starts with this brief.
      </p>
      <div className="row">
        <ProviderChoice provider={to.provider} onChange={(provider) => setTo({ provider, account: '', model: '' })} />
        <AccountChoice {...to} onChange={(account) => setTo({ ...to, account })} />
        <CodeField label="Model" placeholder="Default" value={to.model} onChange={(model) => setTo({ ...to, model })} />
      </div>
      <Field label="Brief">
        {(id) => (
          <textarea
            id={id}
            className="mono brief"
            value={edited ?? built.value?.text ?? ''}
            onChange={({ target }) => setEdited(target.value)}
          />
        )}
      </Field>
      <ErrorText text={error ?? built.error} />
      <DialogButtons>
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
