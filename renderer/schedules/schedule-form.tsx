import { type ReactNode, useState } from 'react';
import type { Mode } from '../../shared/agent';
import type { CommandInput } from '../../shared/commands';
import type { AgentFileInfo } from '../../shared/team';
import { AccountChoice, ProviderChoice } from '../accounts/account-choice';
import { FileChoice, FileFacts } from '../agents/file-choice';
import { FullAccessWarning, ModeChoice } from '../agents/mode-choice';
import { call } from '../state/bridge';
import { agentProviders, findProvider, useHost } from '../state/host';
import { useLoaded } from '../state/use-loaded';
import { Button } from '../ui/button';
import { Choice, CodeField } from '../ui/field';

export function ScheduleForm({
  onSave,
  onCancel,
}: {
  onSave(schedule: CommandInput<'schedule.add'>): unknown;
  onCancel(): void;
}): ReactNode {
  const workspaces = useHost((host) => host.workspaces).filter(({ trusted, branch }) => trusted && branch);
  const [typed, setTyped] = useState(() => ({
    name: '',
    cron: '0 9 * * 1-5',
    prompt: '',
    account: '',
    mode: 'ask' as Mode,
    timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
    cwd: workspaces[0]?.path ?? '',
    provider: agentProviders()[0]?.id ?? '',
  }));
  const change = (part: Partial<typeof typed>): void => setTyped({ ...typed, ...part });
  const { name, cron, timezone, cwd, provider, account, mode, prompt } = typed;
  const { value: files } = useLoaded(cwd, () => call('team.files', { cwd }));
  const [file, setFile] = useState<AgentFileInfo>();
  const chooseFile = (chosen: AgentFileInfo | undefined): void => {
    setFile(chosen);
    change({ provider: chosen?.provider ?? provider, mode: chosen?.mode ?? 'ask', account: '' });
  };
  const save = (): unknown =>
    onSave({
      ...typed,
      name: name.trim(),
      prompt: prompt.trim() || undefined,
      account: account || undefined,
      file: file?.name,
      confirmed: file?.wants,
    });
  if (workspaces.length === 0)
    return <p className="card asks">A schedule works in a worktree, so first add and trust a git repository.</p>;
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
          onChange={(path) => {
            setFile(undefined);
            change({ cwd: path });
          }}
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
      <FullAccessWarning mode={mode} />
      <div className="row buttons">
        <Button run={onCancel}>Cancel</Button>
        <Button look="button primary" run={save}>
          Save the schedule
        </Button>
      </div>
    </fieldset>
  );
}
