import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Strategy } from '../../../shared/contract/landing/constants';
import { describeChanges } from '../../../shared/format/work-wording';
import { counted, listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { findAgent, savedState, saveState, useAgent, useHost } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { Segments } from '../../ui/segments';
import { attempt, showToast } from '../../ui/toasts';
import { useSubmit } from '../../ui/use-submit';
import { STRATEGY_LABELS } from '../landing/land-dialog';

export function TitleDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const [{ title }, change, clear] = useUnsent(
    `title ${agentId}`,
    { title: agent?.title ?? '' },
    (form) => form.title && form.title !== agent?.title,
  );
  const { submit, error } = useSubmit(async () => {
    await call('agent.setTitle', { agent: agentId, title });
    closeDialog('retitle');
    clear();
  });
  return (
    <Dialog title={`The title of ${agent?.name ?? 'the agent'}`} onSubmit={submit}>
      <input
        aria-label="Title"
        placeholder="Leave it empty for the title from its task"
        data-focus
        value={title}
        onFocus={({ target }) => target.select()}
        onChange={({ target }) => change({ title: target.value })}
      />
      <ErrorText text={error} />
      <DialogButtons onCancel={clear}>
        <button type="submit" className="button primary">
          Save
        </button>
      </DialogButtons>
    </Dialog>
  );
}

/** It lands the files that the agents had when it opened, and leaves out one that is no longer ready with those. */
export function LandAllDialog({ agentIds, base }: { agentIds: string[]; base: string }): ReactNode {
  const [opened] = useState(() => agentIds.flatMap((id) => findAgent(id) ?? []));
  const isReady = ({ id, verdict }: Agent): boolean => {
    const now = findAgent(id)?.verdict;
    return now?.state === 'ready' && now.tree === verdict?.tree;
  };
  const leftOut = useHost(() => listed(opened.flatMap((agent) => (isReady(agent) ? [] : agent.name))));
  const agents = opened.filter(isReady);
  const [strategy, setStrategy] = useState(savedState<{ strategy: Strategy }>('land').strategy ?? 'merge');
  const land = async (): Promise<void> => {
    const shown = agents.map(({ name, verdict }) => ({ agent: name, tree: verdict?.tree }));
    const landed = await call('land.all', { agents: shown, strategy });
    showToast(`Landed ${listed(landed.map(({ agent }) => agent))} on ${base}.`);
  };
  const submit = (): void => {
    if (agents.length === 0) return;
    closeDialog();
    saveState('land', { strategy });
    void attempt(land());
  };
  return (
    <Dialog title={`Land ${counted(agents.length, 'agent')} on ${base}`} onSubmit={submit}>
      <div className="row">
        <Segments<Strategy> label="Strategy" value={strategy} choices={STRATEGY_LABELS} onChange={setStrategy} />
      </div>
      <ol className="landing-order">
        {agents.map(({ id, title, git }) => (
          <li key={id}>
            {title} <span className="dim small">{describeChanges(git?.changes)}</span>
          </li>
        ))}
      </ol>
      {leftOut && <p className="warn">Left out, as no longer ready: {leftOut}.</p>}
      <p className="dim">They land in this order, if the check passes on all of them merged together.</p>
      <DialogButtons>
        <button type="submit" className="button primary" data-focus aria-disabled={agents.length === 0}>
          Land all
        </button>
      </DialogButtons>
    </Dialog>
  );
}
