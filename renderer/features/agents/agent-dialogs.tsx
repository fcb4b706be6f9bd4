import './agent-dialogs.css';
import { type ReactNode, useState } from 'react';
import { isRunning } from '../../../shared/contract/agents/constants';
import { dependantsOf, stoppedWith } from '../../../shared/contract/agents/family';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useAgent, useAllAgents, useProvider } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { Checkbox } from '../../ui/field';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { ModeChoice, ModeHint, ModeNotes } from './mode-choice';
import { removeAgent, resumeAgent, stopNow } from './operations';

interface Props {
  agentId: string;
}

export function RenameDialog({ agentId }: Props): ReactNode {
  const agent = useAgent(agentId);
  const [{ name }, change, clear] = useUnsent(
    `rename ${agentId}`,
    { name: agent?.name ?? '' },
    (form) => form.name && form.name !== agent?.name,
  );
  const { submit, error } = useSubmit(async () => {
    await call('agent.rename', { agent: agentId, name });
    closeDialog('rename');
    clear();
  });
  return (
    <Dialog title={`Rename ${agent?.name ?? 'agent'}`} onSubmit={submit}>
      <input
        aria-label="Name"
        data-focus
        value={name}
        onFocus={({ target }) => target.select()}
        onChange={({ target }) => change({ name: target.value })}
      />
      <ErrorText text={error} />
      <DialogButtons onCancel={clear}>
        <button type="submit" className="button primary">
          Rename
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function StopDialog({ agentId }: Props): ReactNode {
  const agent = useAgent(agentId);
  const agents = useAllAgents();
  const others = agent ? stoppedWith(agent, agents).map(({ name }) => name) : [];
  const stop = (family: boolean): void => {
    closeDialog();
    void attempt(stopNow(agentId, family));
  };
  return (
    <Dialog title={`Stop the family of ${agent?.name ?? 'this agent'} too?`} onSubmit={() => stop(true)}>
      <p>Also running: {listed(others) || 'nobody'}. Every session is kept, and can be resumed.</p>
      <DialogButtons>
        <button type="button" className="button" onClick={() => stop(false)}>
          Only {agent?.name}
        </button>
        <button type="submit" className="button primary" data-focus>
          Stop the family
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function RemoveDialog({ agentId }: Props): ReactNode {
  const agent = useAgent(agentId);
  const agents = useAllAgents();
  const dependants = agent ? dependantsOf(agent, agents).filter(({ status }) => isRunning(status)) : [];
  const { value: losses, error } = useLoaded(agentId, () => call('worktree.losses', { agent: agentId }));
  const [erase, setErase] = useState(false);
  const hasTranscript = useProvider(agent?.provider)?.can.transcript;
  const isBusy = agent?.status === 'working' || agent?.status === 'blocked';
  const remove = (): void => {
    if (!losses) return;
    closeDialog();
    void attempt(removeAgent(agentId, losses.paths, erase));
  };
  return (
    <Dialog title={`Remove ${agent?.name ?? 'agent'}?`} onSubmit={remove}>
      {isBusy && <p className="warn">It is in the middle of its work.</p>}
      {agent && agent.queued > 0 && <p className="warn">It has messages that it has not received.</p>}
      {dependants.length > 0 && (
        <p className="warn">These stop with it: {listed(dependants.map(({ name }) => name))}.</p>
      )}
      <p>
        {agent && isRunning(agent.status) && 'It will be stopped. '}
        {hasTranscript &&
          !erase &&
          "Its transcript is archived: search still finds it, and the workspace's menu restores it. "}
        {losses &&
          (losses.isArchived
            ? 'Its worktree is archived with its work, committed or not.'
            : 'Your files are not touched.')}
      </p>
      {losses && losses.paths.length > 0 && (
        <div className="card attention">
          <p>The archive cannot hold these. They are deleted for good:</p>
          <pre className="losses">{losses.paths.join('\n')}</pre>
        </div>
      )}
      {hasTranscript && <Checkbox label="Erase its transcript for good" isOn={erase} onChange={setErase} />}
      <ErrorText text={error} />
      <DialogButtons focusesCancel>
        <button type="submit" className="button danger" aria-disabled={!losses}>
          Remove
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function ModeDialog({ agentId }: Props): ReactNode {
  const agent = useAgent(agentId);
  const modes = useProvider(agent?.provider)?.modes ?? [];
  const [mode, setMode] = useState(agent?.mode ?? 'ask');
  const resume = (): void => {
    closeDialog();
    void resumeAgent(agentId, { mode });
  };
  return (
    <Dialog title={`Resume ${agent?.name ?? 'agent'} with other permissions`} onSubmit={resume}>
      <ModeChoice modes={modes} mode={mode} onChange={setMode} />
      <ModeNotes mode={mode} />
      <DialogButtons>
        <button type="submit" className="button primary">
          Resume
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function FullAccessDialog({ agentId }: Props): ReactNode {
  const agent = useAgent(agentId);
  const give = (): void => {
    closeDialog();
    void attempt(call('agent.configure', { agent: agentId, mode: 'full' }));
  };
  return (
    <Dialog title={`Give ${agent?.name ?? 'this agent'} full access?`} onSubmit={give}>
      <ModeHint mode="full" />
      <DialogButtons>
        <button type="submit" className="button danger">
          Give full access
        </button>
      </DialogButtons>
    </Dialog>
  );
}
