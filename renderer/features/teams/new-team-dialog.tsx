import { type ReactNode, useState } from 'react';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useWorkspace } from '../../shell/store';
import { showAgent, showTab } from '../../shell/tabs';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Choice, TaskField } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';
import { useSubmit } from '../../ui/use-submit';
import { FileFacts } from '../agents/file-choice';
import { TEAM_TAB } from './tab';

export function NewTeamDialog({ workspaceId }: { workspaceId: string }): ReactNode {
  const { path: cwd = '', name: folder } = useWorkspace(workspaceId) ?? {};
  const [written, setWritten] = useState('');
  const files = useLoaded(written, () => call('team.files', { cwd }));
  const teams = files.value?.teams;
  const [{ task, chosen }, change, clear] = useUnsent(
    `new-team ${workspaceId}`,
    { task: '', chosen: '' },
    (form) => form.task,
  );
  const team = teams?.find(({ name }) => name === chosen) ?? teams?.[0];
  const { submit, isBusy, error } = useSubmit(async () => {
    const input = { name: team?.name ?? '', cwd, prompt: task.trim() || undefined, confirmed: team?.wants };
    const [first] = await call('team.start', input);
    closeDialog('new-team');
    clear();
    showTab(TEAM_TAB);
    if (first) showAgent(first.id);
  });
  return (
    <Dialog title={`New team in ${folder}`} onSubmit={() => team && submit()}>
      <TaskField
        label={`Task for ${team?.members?.[0] ?? 'its first agent'}`}
        value={task}
        onChange={(typed) => change({ task: typed })}
      />
      {teams?.length === 0 && (
        <div className="card stack">
          <p>
            A team comes from a file in .muster/teams/, and this workspace has none. The example has a lead, a builder
            and a reviewer.
          </p>
          <div className="row">
            <Button run={async () => setWritten((await call('team.writeExample', { cwd })).join())}>
              Write the example into .muster/
            </Button>
          </div>
        </div>
      )}
      {teams && team && (
        <>
          <div className="row">
            <Choice
              label="Team"
              value={team.name}
              choices={teams.map(({ name, members }) => [
                name,
                members ? `${name}: ${listed(members, 5)}` : `${name} (has an error)`,
              ])}
              onChange={(name) => change({ chosen: name })}
            />
          </div>
          <FileFacts file={team} />
        </>
      )}
      <ErrorText text={error ?? files.error} />
      <DialogButtons onCancel={clear}>
        <button type="submit" className="button primary" disabled={isBusy || !team?.members}>
          {isBusy ? 'Starting…' : 'Start'}
        </button>
      </DialogButtons>
    </Dialog>
  );
}
