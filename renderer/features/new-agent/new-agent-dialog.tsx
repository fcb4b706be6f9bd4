import { isShell } from '../../../shared/contract/providers/shell';
import type { Dialogs } from '../../shell/dialogs';
import { ErrorText } from '../../ui/error-text';
import './new-agent.css';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { VIEW_LABELS, type View } from '../../../shared/contract/agents/constants';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import type { AgentFileInfo } from '../../../shared/contract/teams/schemas';
import type { Branches } from '../../../shared/contract/worktrees/schemas';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { findProvider, useHost } from '../../shell/store';
import { Choice, TaskField } from '../../ui/field';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { AccountChoice } from '../accounts/account-choice';
import { FileChoice, FileFacts } from '../agents/file-choice';
import { ModeChoice, ModeNotes } from '../agents/mode-choice';
import { startAgent } from '../agents/operations';
import { Advice, firstReady, useProbe } from '../agents/probe';
import { useSandboxStatus } from '../agents/sandbox-status';
import { ProposalCard, startLabel } from '../workspaces/setup';
import { useSetupForm } from '../workspaces/setup-form';
import { AdoptionCard, adopt } from './adoption';
import { draftOf, startInput, type Where, worktreeInput } from './draft';
import { ModelChoices } from './model-choices';
import { MoreSettings } from './more-settings';
import { useNewAgentForm } from './new-agent-form';
import { choicesFor, remember, remembered } from './remembered';
import { WhereChoice } from './where-choice';

export function NewAgentDialog(dialog: Dialogs['new-agent']): ReactNode {
  const providers = useHost((host) => host.providers);
  const workspaces = useHost((host) => host.workspaces);
  const preferences = useHost((host) => host.preferences);
  const { draft: typed, change, clear, isRestored } = useNewAgentForm(dialog);
  const { cwd, adoption, where: chosenWhere, file: chosenFile } = typed;
  const provider = (findProvider(typed.provider) ?? providers[0]) as ProviderInfo;
  const [probe, checkAgain] = useProbe(provider.id);
  const isCommand = isShell(provider);
  const workspace = workspaces.find(({ path }) => path === cwd);
  const loaded = useLoaded(cwd, () => call('workspace.branches', { workspaceId: workspace?.id ?? '' }));
  const branches = loaded.key === cwd ? loaded.value : undefined;
  const resolveWhere = (known: Branches | undefined): Where =>
    chosenWhere ?? { kind: workspace?.branch && !known?.problem && !isCommand ? 'worktree' : 'place', from: '' };
  const setupForm = useSetupForm(workspace?.id ?? '');
  const makesWorktree = workspace !== undefined && !adoption && resolveWhere(branches).kind !== 'place';
  const hasSandbox = useSandboxStatus().isAvailable && !probe?.sandboxAdvice;
  const prefersSandbox = hasSandbox && makesWorktree && provider.modes.includes('sandbox');
  const draft = prefersSandbox ? { ...typed, mode: typed.worktreeMode ?? 'sandbox' } : typed;

  const { value: files, key: filesFor } = useLoaded(cwd, () => call('team.files', { cwd }));
  const file = isCommand ? undefined : chosenFile;

  const chooseFile = (chosen: AgentFileInfo | undefined): void => {
    const wanted = findProvider(chosen?.provider) ?? provider;
    const defaults = choicesFor(wanted);
    const { model = '', effort = '', mode = 'ask', view = defaults.view } = chosen ?? defaults;
    isProviderGuessed.current = false;
    clearError();
    // A file that names no mode gets the sandbox, unless the user prefers another mode there.
    const wantsSandbox = !chosen?.mode && (defaults.worktreeMode ?? 'sandbox') === 'sandbox';
    const worktreeMode = chosen && !wantsSandbox ? mode : defaults.worktreeMode;
    change({ ...defaults, file: chosen, provider: wanted.id, model, effort, mode, worktreeMode, view, options: {} });
  };
  const choose = (id: string): void => {
    const chosen = findProvider(id) ?? provider;
    isProviderGuessed.current = false;
    clearError();
    change({ provider: chosen.id, ...choicesFor(chosen), options: {} });
  };
  // If the user has never chosen a provider, the form switches to one whose CLI is ready.
  const isProviderGuessed = useRef(
    !(isRestored || dialog.provider || preferences.defaultProvider || remembered().provider),
  );
  const chooseFound = useEffectEvent((id: string | undefined) => id && isProviderGuessed.current && choose(id));
  const isUnready = probe !== undefined && probe.state !== 'ready';
  useEffect(
    () => void (isUnready && isProviderGuessed.current && attempt(firstReady().then(chooseFound))),
    [isUnready],
  );
  /** A pasted command line of a CLI fills the form in. */
  const fillFromCommandLine = async (line: string): Promise<void> => {
    const command = await call('provider.readCommand', { line });
    const wanted = findProvider(command?.provider);
    if (!command || !wanted) return;
    isProviderGuessed.current = false;
    change({
      provider: wanted.id,
      file: undefined,
      adoption: command.session ? { session: command.session, isFork: command.isFork } : undefined,
      ...choicesFor(wanted),
      ...draftOf(command, cwd),
    });
  };
  const finish = (): void => {
    closeDialog('new-agent');
    clear();
  };
  const { submit, isBusy, error, clearError } = useSubmit(async () => {
    if (adoption) {
      await adopt(adoption, startInput(draft, provider, cwd));
      return finish();
    }
    const known = branches ?? (await call('workspace.branches', { workspaceId: workspace?.id ?? '' }));
    const fromFile = { file: file?.name ?? false, confirmed: file?.wants } as const;
    const input = { ...startInput(draft, provider, cwd), ...fromFile, worktree: worktreeInput(resolveWhere(known)) };
    if (input.worktree) await setupForm.acceptProposal();
    await setupForm.reloadAfter(startAgent({ ...input, id: draft.id }));
    if (!file) remember(provider.id, typed, prefersSandbox && typed.isModePicked ? draft.mode : undefined);
    finish();
  });

  return (
    <Dialog title={adoption ? 'Continue a session' : 'New agent'} onSubmit={submit} onAction={clearError}>
      <TaskField
        label={isCommand ? 'Command' : 'Task'}
        placeholder={isCommand ? 'Leave empty for your login shell' : 'What should it do? Shift+Enter for a new line'}
        value={draft.task}
        onChange={(task) => change({ task })}
        onPaste={({ clipboardData }) =>
          isCommand ||
          draft.task.trim() ||
          attempt(fillFromCommandLine(clipboardData.getData('text').slice(0, 100_000)))
        }
      />
      {adoption && <AdoptionCard adoption={adoption} onChange={(changed) => change({ adoption: changed })} />}
      <div className="row wrap">
        {' '}
        <Segments
          label="Provider"
          value={provider.id}
          choices={(adoption ? [provider] : providers).map(({ id, label }) => [id, label])}
          onChange={choose}
        />
        <span className="provider-version dim small truncate" title={probe?.path}>
          {probe ? probe.version && `Version ${probe.version}` : 'Looking for it…'}
        </span>
      </div>
      <div className="row">
        {!adoption && (
          <Choice
            label="Workspace"
            value={cwd}
            choices={workspaces.flatMap(({ path, name, trusted }) => (trusted ? [[path, name] as const] : []))}
            onChange={(path) => {
              change({ cwd: path, where: undefined });
              if (file) chooseFile(undefined);
            }}
          />
        )}
        {provider.views.length > 1 && (
          <Choice
            label="View"
            value={draft.view ?? ''}
            choices={provider.views.map((view) => [view, VIEW_LABELS[view]])}
            onChange={(view) => change({ view: view as View })}
          />
        )}
        <AccountChoice
          provider={provider.id}
          account={draft.account ?? ''}
          onChange={(account) => change({ account })}
        />
        {!isCommand && !adoption && filesFor === cwd && (
          <FileChoice files={files?.agents ?? []} chosen={file} onChange={chooseFile} />
        )}
      </div>
      {file && <FileFacts file={file} />}
      {workspace && !adoption && (
        <WhereChoice
          workspace={workspace}
          branches={branches}
          where={resolveWhere(branches)}
          mayWrite={!isCommand && draft.mode !== 'plan'}
          onChange={(where) => change({ where })}
        />
      )}
      {makesWorktree && <ProposalCard form={setupForm} />}
      <Advice probe={draft.account && probe?.path ? { ...probe, advice: undefined } : probe} onCheck={checkAgain} />
      {!isCommand && (
        <div className="row">
          <ModelChoices models={probe?.models} draft={draft} change={change} />
          <ModeChoice
            modes={provider.modes}
            mode={draft.mode}
            isTooOld={!!probe?.sandboxAdvice}
            onChange={(mode) => change({ mode, worktreeMode: mode, isModePicked: true })}
          />
        </div>
      )}
      {!isCommand && <ModeNotes mode={draft.mode} />}
      <MoreSettings isAdopted={adoption !== undefined} provider={provider} draft={draft} change={change} />
      <ErrorText text={error} />
      <DialogButtons
        onCancel={() => {
          clear();
          setupForm.clear();
        }}
      >
        <button type="submit" className="button primary" disabled={isBusy}>
          {isBusy ? 'Starting…' : makesWorktree ? startLabel(setupForm, 'Start') : 'Start'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
