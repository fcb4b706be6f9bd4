import { type ReactNode, useState } from 'react';
import { at } from '../../../shared/contract/address';
import { isWider, MODES, VIEW_LABELS, type View } from '../../../shared/contract/agents/constants';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { agentProviders, findProvider, useAgent, useHost, usePeer } from '../../shell/store';
import { useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { Checkbox, Choice, TaskField } from '../../ui/field';
import { showToast } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { ProviderChoice } from '../accounts/account-choice';
import { ModeChoice, ModeHint } from '../agents/mode-choice';
import { showNewAgent } from '../agents/operations';

export function NewRemoteDialog({ host }: { host: string }): ReactNode {
  const { access, workspaces: all = [] } = usePeer(host) ?? {};
  const workspaces = all.filter(({ id }) => access?.workspaces?.some((own) => at(own, host) === id) ?? true);
  const allowed = MODES.filter((each) => !isWider(each, access?.mode ?? 'ask'));
  const blank = {
    prompt: '',
    cwd: workspaces[0]?.path ?? '',
    provider: agentProviders()[0]?.id ?? '',
    mode: allowed[0] ?? 'ask',
    view: 'chat' as View,
    hasWorktree: true,
  };
  const [typed, change, clear] = useUnsent(`new-remote ${host}`, blank, (form) => form.prompt);
  const { prompt, cwd, provider, mode, view, hasWorktree } = typed;
  const { views = [], modes = [] } = findProvider(provider) ?? {};
  const isInGit = workspaces.some(({ path, branch }) => path === cwd && branch);
  const { submit, isBusy, error } = useSubmit(async () => {
    const input = { host, provider, cwd, mode, view, worktree: isInGit && hasWorktree ? {} : undefined };
    await showNewAgent((id) => call('agent.start', { ...input, id, prompt: prompt.trim() || undefined }), host);
    closeDialog('new-remote');
    clear();
  });
  return (
    <Dialog title={`New agent on ${host}`} onSubmit={submit}>
      <TaskField label="Task" value={prompt} onChange={(typed) => change({ prompt: typed })} />
      <div className="row">
        <Choice
          label="Workspace"
          value={cwd}
          choices={workspaces.map(({ path, name }) => [path, name])}
          onChange={(path) => change({ cwd: path })}
        />
        <ProviderChoice provider={provider} onChange={(id) => change({ provider: id, view: 'chat' })} />
        <Choice
          label="View"
          value={view}
          choices={views.map((each) => [each, VIEW_LABELS[each]])}
          onChange={(each) => change({ view: each as View })}
        />
        <ModeChoice
          isElsewhere
          modes={modes.filter((each) => allowed.includes(each))}
          mode={mode}
          onChange={(each) => change({ mode: each })}
        />
      </div>
      {isInGit && (
        <Checkbox
          label="In a worktree of its own"
          isOn={hasWorktree}
          onChange={(isOn) => change({ hasWorktree: isOn })}
        />
      )}
      <ModeHint mode={mode} />
      <ErrorText text={workspaces.length === 0 ? `${host} has no trusted workspace that this host may use.` : error} />
      <DialogButtons onCancel={clear}>
        <button type="submit" className="button primary" disabled={isBusy || workspaces.length === 0}>
          {isBusy ? 'Starting…' : 'Start'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}

export function BringDialog({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const there = usePeer(agent?.host)?.workspaces.find(({ id }) => id === agent?.workspaceId);
  const workspaces = useHost((host) => host.workspaces).filter(({ trusted, branch }) => trusted && branch);
  const [cwd, setCwd] = useState((workspaces.find(({ name }) => name === there?.name) ?? workspaces[0])?.path ?? '');
  const workspaceId = workspaces.find(({ path }) => path === cwd)?.id ?? '';
  const loaded = useLoaded(workspaceId, () => call('setup.read', { workspaceId }));
  const setup = loaded.key === workspaceId ? loaded.value?.file?.setup : undefined;
  const { submit, isBusy, error } = useSubmit(async () => {
    await showNewAgent(async (id) => {
      const { leftOut } = await call('branch.bring', { agent: agentId, cwd, id, confirmed: setup ? [setup] : [] });
      if (leftOut.length > 0) showToast(`Not included, and still on ${agent?.host}: ${listed(leftOut)}`, true);
    });
    closeDialog('bring');
  });
  return (
    <Dialog title={`Bring the work of ${agent?.name ?? 'that agent'} here`} onSubmit={submit}>
      <p>
        Its work as it is now gets a branch and a worktree here, where you can check and land it. Nothing changes on{' '}
        {agent?.host}.
      </p>
      <Choice
        label="Repository"
        value={cwd}
        choices={workspaces.map(({ path, name }) => [path, name])}
        onChange={setCwd}
      />
      {setup && (
        <p className="bad">
          Your setup command, <code>{setup}</code>, will run here on that agent's code. Review its changes first.
        </p>
      )}
      <ErrorText text={workspaces.length === 0 ? 'First add and trust a clone of that repository.' : error} />
      <DialogButtons>
        <button type="submit" className="button primary" data-focus disabled={isBusy || workspaces.length === 0}>
          {isBusy ? 'Bringing it…' : setup ? 'Bring it and run setup' : 'Bring it here'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
