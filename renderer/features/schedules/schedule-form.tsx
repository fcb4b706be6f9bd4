import type { ReactNode } from 'react';
import type { Mode } from '../../../shared/contract/agents/constants';
import type { AgentFileInfo } from '../../../shared/contract/teams/schemas';
import { call } from '../../shell/bridge';
import { agentProviders, findProvider, useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { Choice, CodeField } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';
import { AccountChoice, ProviderChoice } from '../accounts/account-choice';
import { FileChoice, FileFacts } from '../agents/file-choice';
import { ModeChoice, ModeNotes } from '../agents/mode-choice';

const FORM_KEY = 'new-schedule';
const WEEKDAY_MORNINGS = '0 9 * * 1-5';

export const hasUnsentSchedule = (): boolean => hasUnsent(FORM_KEY);

interface Props {
  /** Runs the work, and shows its progress and any error. */
  save(work: () => Promise<unknown>): unknown;
  onClose(): void;
}

export function ScheduleForm({ save, onClose }: Props): ReactNode {
  const workspaces = useHost((host) => host.workspaces).filter(({ trusted, branch }) => trusted && branch);
  const [{ file, ...typed }, change, clear] = useUnsent(
    FORM_KEY,
    () => ({
      name: '',
      cron: WEEKDAY_MORNINGS,
      prompt: '',
      account: '',
      mode: 'ask' as Mode,
      timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
      cwd: workspaces[0]?.path ?? '',
      provider: agentProviders()[0]?.id ?? '',
      file: undefined as AgentFileInfo | undefined,
    }),
    (form) => form.name || form.prompt || form.cron !== WEEKDAY_MORNINGS,
  );
  const { name, cron, timezone, cwd, provider, account, mode, prompt } = typed;
  const { value: files } = useLoaded(cwd, () => call('team.files', { cwd }));
  const chooseFile = (chosen: AgentFileInfo | undefined): void =>
    change({ file: chosen, provider: chosen?.provider ?? provider, mode: chosen?.mode ?? 'ask', account: '' });
  const close = (): void => {
    onClose();
    clear();
  };
  const add = async (): Promise<void> => {
    await call('schedule.add', {
      ...typed,
      name: name.trim(),
      prompt: prompt.trim() || undefined,
      account: account || undefined,
      file: file?.name,
      confirmed: file?.wants,
    });
    close();
  };
  if (workspaces.length === 0)
    return <p className="card attention">A schedule works in a worktree, so first add and trust a git repository.</p>;
  return (
    <fieldset className="card" aria-label="New schedule">
      <div className="row">
        <CodeField label="Name" placeholder="triage" value={name} onChange={(value) => change({ name: value })} />
        <CodeField
          label="When: minute hour day month weekday"
          value={cron}
          onChange={(value) => change({ cron: value })}
        />
        <CodeField label="Time zone" value={timezone} onChange={(value) => change({ timezone: value })} />
      </div>
      <CodeField label="Prompt" hasLines value={prompt} onChange={(value) => change({ prompt: value })} />
      <div className="row">
        <Choice
          label="Workspace"
          value={cwd}
          choices={workspaces.map((workspace) => [workspace.path, workspace.name])}
          onChange={(path) => change({ cwd: path, file: undefined })}
        />
        <FileChoice files={files?.agents ?? []} chosen={file} onChange={chooseFile} />
        <ProviderChoice provider={provider} onChange={(id) => change({ provider: id, account: '', mode: 'ask' })} />
        <AccountChoice provider={provider} account={account} onChange={(value) => change({ account: value })} />
        <ModeChoice
          modes={findProvider(provider)?.modes ?? []}
          mode={mode}
          onChange={(value) => change({ mode: value })}
        />
      </div>
      {file && <FileFacts file={file} />}
      <ModeNotes mode={mode} />
      <div className="row buttons">
        <Button run={close}>Cancel</Button>
        <Button variant="button primary" run={() => save(add)}>
          Save the schedule
        </Button>
      </div>
    </fieldset>
  );
}
