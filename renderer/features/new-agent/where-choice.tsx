import type { ReactNode } from 'react';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { Workspace } from '../../../shared/contract/workspaces/schemas';
import type { Branches } from '../../../shared/contract/worktrees/schemas';
import { listed } from '../../../shared/util/text';
import { useAllAgents } from '../../shell/store';
import { Choice, CodeField } from '../../ui/field';
import type { Where } from './draft';

const KINDS = [
  ['worktree', 'New worktree'],
  ['branch', 'Worktree on a branch'],
  ['pull', 'Worktree on a pull request'],
  ['place', 'In place'],
] as const;

interface Props {
  workspace: Workspace;
  branches: Branches | undefined;
  where: Where;
  mayWrite: boolean;
  onChange(where: Where): void;
}

export function WhereChoice({ workspace, branches, where, mayWrite, onChange }: Props): ReactNode {
  const agents = useAllAgents();
  const { all = [], current, problem } = branches ?? {};
  const { kind, from } = where;
  const writers = agents.filter(
    ({ workspaceId, status, mode, git }) =>
      workspaceId === workspace.id && isRunning(status) && mode && mode !== 'plan' && !git?.worktree,
  );
  const others = all.filter((name) => name !== current).map((name) => [name, name] as const);
  const set = (wanted: string): void => onChange({ kind, from: wanted });
  return (
    <>
      {problem
        ? workspace.branch && <p className="dim small">{problem}</p>
        : workspace.branch && (
            <div className="row">
              <Choice
                label="Where"
                value={kind}
                choices={[...KINDS]}
                onChange={(wanted) =>
                  onChange({ kind: wanted as Where['kind'], from: wanted === 'branch' ? (others[0]?.[0] ?? '') : '' })
                }
              />
              {kind === 'worktree' && (
                <Choice
                  label="Base"
                  value={from}
                  choices={[['', current ?? workspace.branch], ...others]}
                  onChange={set}
                />
              )}
              {kind === 'branch' && <Choice label="Branch" value={from} choices={others} onChange={set} />}
              {kind === 'pull' && <CodeField label="Number" value={from} onChange={set} />}
            </div>
          )}
      {kind === 'place' && mayWrite && writers.length > 0 && (
        <p className="warn small">
          It would share this folder with {listed(writers.map(({ name }) => name))},{' '}
          {workspace.isLocked
            ? 'and the folder is locked to one writing agent.'
            : "and they can overwrite each other's edits."}
        </p>
      )}
    </>
  );
}
