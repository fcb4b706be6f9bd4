import type { ComponentType } from 'react';
import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Strategy } from '../../../shared/contract/landing/constants';
import './landing.css';
import { blamed, flagText } from '../../../shared/format/verdict-wording';
import { describeChanges, describeFiles, describeMerge } from '../../../shared/format/work-wording';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { savedState, saveState, useAgent, useHost } from '../../shell/store';
import { Checkbox, Choice } from '../../ui/field';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { SetupCard } from '../workspaces/setup';
import { land, push, update } from './operations';
import { useCommitPreview } from './use-commit-preview';

export const STRATEGY_LABELS: [Strategy, string][] = [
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
  const baseConflict = conflicts.find(({ base }) => base);
  const otherAgents = conflicts.flatMap(({ base, agents }) => (base ? [] : agents.filter((other) => other !== name)));
  return (
    <>
      {git?.merge && git.merge.conflicts.length > 0 && (
        <p className="warn">It cannot land while its merge is {describeMerge(git.merge)}.</p>
      )}
      {baseConflict && (
        <p className="warn">
          It conflicts with {baseConflict.agents[1]} in {describeFiles(baseConflict, 3).join('; ')}. Landing will stop
          there, and offer to hand that back to {name}.
        </p>
      )}
      {otherAgents.length > 0 && (
        <p className="warn">
          Once it has landed, {listed(otherAgents)} will conflict with {onto}.
        </p>
      )}
    </>
  );
}

function LandForm({ agent }: { agent: Agent }): ReactNode {
  const { name, git, race, workspaceId } = agent;
  const [strategy, setStrategy] = useState(savedState<{ strategy: Strategy }>('land').strategy ?? 'merge');
  const [endsRace, setEndsRace] = useState(true);
  const [chosen, setChosen] = useState<string>();
  const { preview, tree, message, fields, reload } = useCommitPreview(agent, strategy, chosen);
  const { value: branches } = useLoaded('', () => call('workspace.branches', { workspaceId }));
  const others = branches?.all.filter((branch) => branch !== git?.branch) ?? [];
  const onto = preview ? preview.base : git?.base;
  const flags = blamed(agent.verdict?.flags ?? []);
  const isSuspect =
    (agent.verdict?.work ?? agent.verdict)?.state === 'suspect' || flags.some(({ kind }) => kind === 'secret');
  const listedFlags = JSON.stringify(flags);
  const [accepted, setAccepted] = useState<string>();
  const confirmed = isSuspect && accepted === listedFlags;
  const isReady = tree !== undefined && onto !== undefined && onto === (chosen ?? onto) && (!isSuspect || confirmed);
  const submit = (): void => {
    if (!isReady) return;
    closeDialog();
    saveState('land', { strategy });
    void attempt(land(agent, { strategy, message, onto: chosen, tree, confirmed }, race !== undefined && endsRace));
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
      {flags.length > 0 && (
        <section className="card attention" aria-label="Flags">
          <ul className="flags selectable">
            {[...new Set(flags.map(flagText))].map((text) => (
              <li key={text}>{text}</li>
            ))}
          </ul>
          {isSuspect && (
            <Checkbox
              label="Land it all the same"
              isOn={confirmed}
              onChange={(isOn) => setAccepted(isOn ? listedFlags : undefined)}
            />
          )}
        </section>
      )}
      {fields}
      <SetupCard workspaceId={workspaceId} onSaved={reload} />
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
      {race && <Checkbox label="Then archive the rest of the race" isOn={endsRace} onChange={setEndsRace} />}
      <Submit isReady={isReady}>Land</Submit>
    </Dialog>
  );
}

function PullRequestForm({ agent }: { agent: Agent }): ReactNode {
  const { name, git } = agent;
  const { tree, message, fields } = useCommitPreview(agent, 'push');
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
      <Checkbox
        label="Once it is merged, archive the agent, unless files would be lost"
        isOn={archiveOnMerge}
        onChange={setArchiveOnMerge}
      />
      <Submit isReady={tree !== undefined}>Commit and push</Submit>
    </Dialog>
  );
}

/** For a repository whose hooks refuse the suggested message. */
function UpdateForm({ agent }: { agent: Agent }): ReactNode {
  const { tree, message, fields } = useCommitPreview(agent, 'merge');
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

const forAgent =
  (Form: ComponentType<{ agent: Agent }>) =>
  ({ agentId }: { agentId: string }): ReactNode => {
    const agent = useAgent(agentId);
    return agent ? (
      <Form agent={agent} />
    ) : (
      <Dialog title="That agent is gone">
        <DialogButtons cancel="Close" />
      </Dialog>
    );
  };

export const LandDialog = forAgent(LandForm);
export const PullRequestDialog = forAgent(PullRequestForm);
export const UpdateDialog = forAgent(UpdateForm);
