import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Strategy } from '../../../shared/contract/landing/constants';
import { describeChanges, describeFiles, describeMerge } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog, type DialogState } from '../../shell/dialogs';
import { savedState, saveState, useAgent, useHost } from '../../shell/store';
import { Choice, Tick } from '../../ui/field';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { SetupCard } from '../workspaces/setup';
import { land, push, update } from './operations';
import { useShownWork } from './use-commit-preview';

const STRATEGY_LABELS: [Strategy, string][] = [
  ['merge', 'Merge'],
  ['squash', 'Squash'],
  ['rebase', 'Rebase'],
];

function Submit({ isReady, children }: { isReady: boolean; children: string }): ReactNode {
  return (
    <DialogButtons>
      <button type="submit" className="button primary" data-focus aria-disabled={!isReady}>
        {children}
      </button>
    </DialogButtons>
  );
}

function Warnings({ agent: { id, name, git }, onto }: { agent: Agent; onto?: string }): ReactNode {
  const conflicts = useHost(({ findings }) => findings).filter(
    ({ kind, agentIds }) => kind === 'conflict' && agentIds.includes(id),
  );
  const clash = conflicts.find(({ base }) => base);
  const rivals = conflicts.flatMap(({ base, agents }) => (base ? [] : agents.filter((other) => other !== name)));
  return (
    <>
      {git?.merge && git.merge.conflicts.length > 0 && (
        <p className="warn">It cannot land while its merge is {describeMerge(git.merge)}.</p>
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
    </>
  );
}

function LandDialog({ agent }: { agent: Agent }): ReactNode {
  const { name, git, race, workspaceId } = agent;
  const [strategy, setStrategy] = useState(savedState<{ strategy: Strategy }>('land').strategy ?? 'merge');
  const [endsRace, setEndsRace] = useState(true);
  const [chosen, setChosen] = useState<string>();
  const { preview, tree, message, fields } = useShownWork(agent, strategy, chosen);
  const { value: branches } = useLoaded('', () => call('workspace.branches', { workspaceId }));
  const others = branches?.all.filter((branch) => branch !== git?.branch) ?? [];
  const onto = preview ? preview.base : git?.base;
  const isReady = tree !== undefined && onto !== undefined && onto === (chosen ?? onto);
  const submit = (): void => {
    if (!isReady) return;
    closeDialog();
    saveState('land', { strategy });
    void attempt(land(agent, { strategy, message, onto: chosen, tree }, race !== undefined && endsRace));
  };
  return (
    <Dialog title={`Land ${name} on ${onto ?? 'a branch'}`} onSubmit={submit}>
      <div className="row">
        <Segments<Strategy> label="Strategy" value={strategy} choices={STRATEGY_LABELS} onChange={setStrategy} />
        <span className="dim small">{preview && describeChanges(preview.changes)}</span>
      </div>
      {(chosen || !onto) && (
        <Choice
          label="Branch"
          value={chosen ?? ''}
          choices={[
            ...(chosen ? [] : [['', 'Choose a branch to land on'] as const]),
            ...others.map((branch) => [branch, branch] as const),
          ]}
          onChange={setChosen}
        />
      )}
      <Warnings agent={agent} onto={onto} />
      {fields}
      <SetupCard workspaceId={workspaceId} />
      {preview && (
        <p className="dim">
          {preview.checks.length > 0 ? (
            <>
              It lands if <code>{preview.checks.join(' && ')}</code> passes on the merged result.
            </>
          ) : (
            'No check command is set.'
          )}{' '}
          Your uncommitted work stays as it is.
        </p>
      )}
      {race && <Tick label="Then archive the rest of the race" isOn={endsRace} onChange={setEndsRace} />}
      <Submit isReady={isReady}>Land</Submit>
    </Dialog>
  );
}

function PullDialog({ agent }: { agent: Agent }): ReactNode {
  const { name, git } = agent;
  const { tree, message, fields } = useShownWork(agent, 'push');
  const [archiveOnMerge, setArchiveOnMerge] = useState(git?.worktree?.archiveOnMerge ?? false);
  const open = git?.pullRequest?.state === 'open' ? git.pullRequest : undefined;
  const submit = (): void => {
    if (!tree) return;
    closeDialog();
    void attempt(push(agent, { message, tree, archiveOnMerge }));
  };
  return (
    <Dialog title={open ? `Push ${name} to #${open.number}` : `Open a pull request for ${name}`} onSubmit={submit}>
      {fields}
      <Tick
        label="Once it is merged, archive the agent, unless files would be lost"
        isOn={archiveOnMerge}
        onChange={setArchiveOnMerge}
      />
      <Submit isReady={tree !== undefined}>Commit and push</Submit>
    </Dialog>
  );
}

/** For a repository whose hooks refuse the usual message. */
function UpdateDialog({ agent }: { agent: Agent }): ReactNode {
  const { tree, message, fields } = useShownWork(agent, 'merge');
  const submit = (): void => {
    if (!tree) return;
    closeDialog();
    void attempt(update(agent, { message, tree, handBack: true }));
  };
  return (
    <Dialog title={`Update ${agent.name}`} onSubmit={submit}>
      {fields}
      <p className="dim">Any conflict is handed back to it.</p>
      <Submit isReady={tree !== undefined}>Commit and update</Submit>
    </Dialog>
  );
}

/** The dialogs that commit an agent's work. */
export function CommitDialog({
  kind,
  agentId,
}: Extract<DialogState, { kind: 'land' | 'pull-request' | 'update' }>): ReactNode {
  const agent = useAgent(agentId);
  const Form = { land: LandDialog, 'pull-request': PullDialog, update: UpdateDialog }[kind];
  return agent ? <Form agent={agent} /> : <Dialog title="That agent is gone">{null}</Dialog>;
}
