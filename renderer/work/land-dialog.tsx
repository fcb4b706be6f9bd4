import { type ReactNode, useState } from 'react';
import { listed } from '../../shared/text';
import type { Strategy } from '../../shared/work';
import { describeChanges, describeFiles } from '../../shared/work-wording';
import { call } from '../state/bridge';
import { closeDialog } from '../state/dialogs';
import { savedState, saveState, useAgent, useHost } from '../state/host';
import { attempt, showToast } from '../state/toasts';
import { useLoaded } from '../state/use-loaded';
import { useSubmit } from '../state/use-submit';
import { Dialog, DialogButtons, ErrorText } from '../ui/dialog';
import { Choice, Field, Tick } from '../ui/field';
import { Segments } from '../ui/segments';
import { land } from './operations';
import { SetupCard } from './setup';

const STRATEGY_LABELS: [Strategy, string][] = [
  ['merge', 'Merge'],
  ['squash', 'Squash'],
  ['rebase', 'Rebase'],
];

function useMessage(agentId: string): [message: string | undefined, field: ReactNode, check: string | undefined] {
  const { value } = useLoaded(agentId, () => call('land.preview', { agent: agentId }));
  const [typed, setTyped] = useState<string>();
  const message = typed ?? value?.message ?? '';
  const field = (
    <Field label="Commit message">
      {(id) => <textarea id={id} value={message} onChange={({ target }) => setTyped(target.value)} />}
    </Field>
  );
  return [message.trim() || undefined, field, value?.check];
}

export function LandDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const [message, messageField, check] = useMessage(agentId);
  const [strategy, setStrategy] = useState(savedState<{ strategy: Strategy }>('land').strategy ?? 'merge');
  const [endsRace, setEndsRace] = useState(true);
  const [chosen, setChosen] = useState<string>();
  const { value: branches } = useLoaded(agentId, () =>
    call('workspace.branches', { workspaceId: agent?.workspaceId ?? '' }),
  );
  const conflicts = useHost(({ findings }) => findings).filter(
    ({ kind, agentIds }) => kind === 'conflict' && agentIds.includes(agentId),
  );
  const clash = conflicts.find(({ base }) => base);
  if (!agent) return <Dialog title="That agent is gone">{null}</Dialog>;
  const { name, git, race, workspaceId } = agent;
  const others = branches?.all.filter((branch) => branch !== git?.branch) ?? [];
  const onto = git?.base ?? chosen ?? others[0];
  const rivals = conflicts.flatMap(({ base, agents }) => (base ? [] : agents.filter((other) => other !== name)));
  const submit = (): void => {
    closeDialog();
    saveState('land', { strategy });
    void attempt(land(agent, { strategy, message, onto }, race !== undefined && endsRace));
  };
  return (
    <Dialog title={`Land ${name} on ${onto ?? 'a branch'}`} onSubmit={submit}>
      <div className="row">
        <Segments<Strategy> label="Strategy" value={strategy} choices={STRATEGY_LABELS} onChange={setStrategy} />
        <span className="dim small">{describeChanges(git?.changes)}</span>
      </div>
      {!git?.base && (
        <Choice
          label="Branch"
          value={onto ?? ''}
          choices={others.map((branch) => [branch, branch])}
          onChange={setChosen}
        />
      )}
      {clash && (
        <p className="warn">
          It conflicts with {clash.agents[1]} in {describeFiles(clash, 3).join('; ')}. Landing will stop there, and
          offer to hand that back to {name}.
        </p>
      )}
      {rivals.length > 0 && (
        <p className="warn">
          Once it has landed, {listed(rivals)} will conflict with {onto}.
        </p>
      )}
      {messageField}
      <SetupCard workspaceId={workspaceId} />
      <p className="dim">
        {check ? (
          <>
            It lands if <code>{check}</code> passes on the merged result.
          </>
        ) : (
          'No check command is set.'
        )}{' '}
        Your uncommitted work stays as it is.
      </p>
      {race && <Tick label="Then archive the rest of the race" isOn={endsRace} onChange={setEndsRace} />}
      <DialogButtons>
        <button type="submit" className="button primary" data-focus>
          Land
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function PullDialog({ agentId }: { agentId: string }): ReactNode {
  const { name, git } = useAgent(agentId) ?? {};
  const [message, messageField] = useMessage(agentId);
  const [archiveOnMerge, setArchiveOnMerge] = useState(git?.worktree?.archiveOnMerge ?? false);
  const open = git?.pullRequest?.state === 'open' ? git.pullRequest : undefined;
  const { submit, isBusy, error } = useSubmit(async () => {
    const pushed = await call('pull.publish', { agent: agentId, message, archiveOnMerge });
    showToast(`Pushed to ${pushed.git?.pullRequest?.url}.`);
    closeDialog('pull-request');
  });
  return (
    <Dialog title={open ? `Push ${name} to #${open.number}` : `Open a pull request for ${name}`} onSubmit={submit}>
      {messageField}
      <Tick
        label="Once it is merged, remove the agent and archive its worktree, without its ignored files"
        isOn={archiveOnMerge}
        onChange={setArchiveOnMerge}
      />
      <ErrorText text={error} />
      <DialogButtons>
        <button type="submit" className="button primary" data-focus disabled={isBusy}>
          {isBusy ? 'Pushing…' : 'Commit and push'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
