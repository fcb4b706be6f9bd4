import './race-dialog.css';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Mode } from '../../../shared/contract/agents/constants';
import { MusterError } from '../../../shared/contract/errors';
import { isShell } from '../../../shared/contract/providers/shell';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { findProvider, useHost, useWorkspace } from '../../shell/store';
import { showAgent, showTab } from '../../shell/tabs';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Choice, CodeField, TaskField } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { useSubmit } from '../../ui/use-submit';
import { ModeChoice, ModeNotes } from '../agents/mode-choice';
import { Advice, useProbe } from '../agents/probe';
import { useSandboxStatus } from '../agents/sandbox-status';
import { CheckConsentCard } from '../workspaces/check-consent';
import { ProposalCard, startLabel } from '../workspaces/setup';
import { useSetupForm } from '../workspaces/setup-form';
import { standingsTab } from './races';

interface Entrant {
  key: string;
  provider: string;
  model: string;
}

const entrantOf = (provider: string): Entrant => ({ key: crypto.randomUUID(), provider, model: '' });

function EntrantRow({
  entrant,
  providers,
  onChange,
}: {
  entrant: Entrant;
  providers: [string, string][];
  onChange(entrant?: Entrant): void;
}): ReactNode {
  const [probe, checkAgain] = useProbe(entrant.provider);
  const models = probe?.models.flatMap(({ id, label }) => (id === 'default' ? [] : [[id, label] as const])) ?? [];
  return (
    <>
      <div className="row entrant">
        <Choice
          label="Provider"
          value={entrant.provider}
          choices={providers}
          onChange={(provider) => onChange({ ...entrant, provider, model: '' })}
        />
        <Choice
          label="Model"
          value={entrant.model}
          choices={[['', 'Default'], ...models]}
          onChange={(model) => onChange({ ...entrant, model })}
        />
        <IconButton icon={X} label="Take it out of the race" onClick={() => onChange()} />
      </div>
      <Advice probe={probe} onCheck={checkAgain} />
    </>
  );
}

export function RaceDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const providers = useHost((host) => host.providers);
  const workspace = useWorkspace(workspaceId);
  const offered = providers.flatMap(({ id, label, modes }): [string, string][] =>
    !isShell({ modes }) ? [[id, label]] : [],
  );
  const [{ entrants, prompt, check, chosenMode }, change, clear] = useUnsent(
    `new-race ${workspaceId}`,
    () => ({
      entrants: offered.slice(0, 2).map(([id]) => entrantOf(id)),
      prompt: '',
      check: '',
      chosenMode: undefined as Mode | undefined,
    }),
    (form) => form.prompt || form.check,
  );
  const ofEach = entrants.map(({ provider }) => findProvider(provider)?.modes ?? []);
  const modes = ofEach[0]?.filter((each) => ofEach.every((its) => its.includes(each))) ?? [];
  const defaultMode = useHost((host) => host.preferences.defaultMode);
  const hasSandbox = useSandboxStatus().isAvailable && modes.includes('sandbox');
  // Plans leave nothing to compare, so a race takes any default from Settings but that.
  const mode =
    chosenMode ?? modes.find((each) => each === defaultMode && each !== 'plan') ?? (hasSandbox ? 'sandbox' : 'edits');
  const setupForm = useSetupForm(workspaceId);

  const { submit, isBusy, error, clearError } = useSubmit(async () => {
    if (!prompt.trim()) throw new MusterError('invalid', 'A race needs a task.');
    const wanted = entrants.map(({ provider, model }) => ({ provider, model: model || undefined }));
    await setupForm.acceptProposal();
    const starting = call('race.start', {
      cwd: workspace?.path ?? '',
      entrants: wanted,
      prompt,
      mode,
      check: check.trim() || undefined,
    });
    const agents = await setupForm.reloadAfter(starting);
    closeDialog('new-race');
    clear();
    for (const { id } of agents.toReversed()) showAgent(id);
    showTab(standingsTab(agents[0]?.race ?? ''));
  });

  return (
    <Dialog title={`New race in ${workspace?.name}`} onSubmit={submit}>
      <TaskField
        label="Task"
        placeholder="Each agent gets it, in a worktree of its own"
        value={prompt}
        onChange={(typed) => {
          change({ prompt: typed });
          clearError();
        }}
      />
      {entrants.map((entrant) => (
        <EntrantRow
          key={entrant.key}
          entrant={entrant}
          providers={offered}
          onChange={(changed) =>
            change({ entrants: entrants.flatMap((other) => (other === entrant ? (changed ?? []) : other)) })
          }
        />
      ))}
      <div>
        <Button run={() => change({ entrants: [...entrants, entrantOf(offered[0]?.[0] ?? '')] })}>Add an agent</Button>
      </div>
      <div className="row">
        <CodeField
          label="Check"
          placeholder="The workspace's own"
          value={check}
          onChange={(typed) => change({ check: typed })}
        />
        <ModeChoice modes={modes} mode={mode} onChange={(chosen) => change({ chosenMode: chosen })} />
      </div>
      <ModeNotes mode={mode} />
      <ProposalCard form={setupForm} />
      {(check.trim() || setupForm.lines.check) && <CheckConsentCard workspaceId={workspaceId} omitsReason />}
      <ErrorText text={error} />
      <DialogButtons
        onCancel={() => {
          clear();
          setupForm.clear();
        }}
      >
        <button type="submit" className="button primary" disabled={isBusy}>
          {isBusy ? 'Starting…' : startLabel(setupForm, 'Start the race')}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
