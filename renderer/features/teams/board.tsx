import { memo, type ReactNode, useId } from 'react';
import { senderName } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { TASK_STATE_LABELS } from '../../../shared/contract/teams/constants';
import type { Task } from '../../../shared/contract/teams/schemas';
import { agentsSelector } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Entry, ExpandableText, MessageForm } from './parts';
import { useTeam } from './use-team';
import { useWorkspaceId, WorkspaceChoice } from './workspace-choice';

const NEW_TASK = 'new task';
const COLUMNS: [title: string, states: Task['state'][]][] = [
  ['Under way', ['held']],
  ['Waiting', ['open']],
  ['Ended', ['done', 'ended', 'failed', 'cancelled']],
];

/** Memoized, because the board renders with each key that is typed into its form. */
const Card = memo(function Card({ task }: { task: Task }): ReactNode {
  const { id, at, role, workspace, text, from, state, holder, attempts, result, reason, stoppedAgent } = task;
  const hasSeveral = useHost(({ workspaces }) => workspaces.length > 1);
  const isLive = state === 'open' || state === 'held';
  const facts = [
    hasSeveral && workspace,
    `from ${senderName(from)}`,
    holder && (state === 'ended' ? `held by ${holder}` : `${state} by ${holder}`),
    !holder && !isLive && state,
    attempts > 1 && `attempt ${attempts}`,
  ];
  return (
    <Entry who={`${id}. ${role}`} facts={facts.filter(Boolean).join(' · ')} at={at}>
      <ExpandableText text={text} />
      {state === 'ended' && <p className="bad small">It {TASK_STATE_LABELS.ended}. The agent's last words:</p>}
      {result && (
        <div className={state === 'failed' ? 'bad' : 'dim'}>
          <ExpandableText text={result} />
        </div>
      )}
      {reason && <p className="dim small selectable">{reason}.</p>}
      {stoppedAgent && (
        <Button variant="text-button" run={() => call('agent.resume', { agent: stoppedAgent })}>
          Resume {stoppedAgent}
        </Button>
      )}{' '}
      {isLive && (
        <Button variant="text-button" run={() => call('task.cancel', { id })}>
          Cancel
        </Button>
      )}
    </Entry>
  );
});

/** The parts of an agent that decide whether it can take a task. */
const availabilityOf = ({ role, status, isQueuePaused, queuedReason, team }: Agent): string =>
  [
    role,
    role && status,
    role && queuedReason,
    isQueuePaused,
    team?.isPaused,
    team?.policy.messaging,
    team?.allWorkspaces,
  ].join();

const selectAvailability = agentsSelector(availabilityOf, (agents) => agents.map(availabilityOf).join());

const selectRoles = agentsSelector(
  ({ role, workspaceId }) => role && `${role} ${workspaceId}`,
  (agents) => agents.flatMap(({ role, workspaceId }) => (role ? { name: role, workspaceId } : [])),
);

/** Who a new task is for. It is kept with the task's text. */
interface Recipient {
  role?: string;
  workspaceId?: string | null;
  /** The user has typed a role, and has not added a task for it yet. */
  isRoleUnsent?: boolean;
}

export function Board(): ReactNode {
  const availability = useHost(selectAvailability);
  const isPaused = useHost((host) => host.isPaused);
  const { value: tasks, error } = useTeam('tasks', `${isPaused} ${availability}`, () => call('task.list', {}));
  const roles = useHost(selectRoles);
  const [typed, change] = useUnsent<Recipient>('task for', {}, (form) => form.isRoleUnsent || hasUnsent(NEW_TASK));
  const workspaceId = useWorkspaceId(typed.workspaceId);
  const role = typed.role ?? (roles.find((each) => each.workspaceId === workspaceId) ?? roles[0])?.name ?? '';
  const listId = useId();
  const add = async (text: string): Promise<Task> => {
    const task = await call('task.add', { role, text, workspaceId });
    change({ isRoleUnsent: false });
    return task;
  };
  return (
    <>
      <ErrorText text={error} />
      <div className="scrolls stack">
        {tasks?.length === 0 && <p className="dim small">No tasks yet. Each goes to one free agent of its role.</p>}
        {COLUMNS.map(([title, states]) => {
          const inColumn = tasks?.filter(({ state }) => states.includes(state)) ?? [];
          return (
            inColumn.length > 0 && (
              <section key={title} aria-label={title}>
                <h3>
                  {title} ({inColumn.length})
                </h3>
                <ul>
                  {(title === 'Ended' ? inColumn.reverse() : inColumn).map((task) => (
                    <Card key={task.id} task={task} />
                  ))}
                </ul>
              </section>
            )
          );
        })}
      </div>
      <WorkspaceChoice workspaceId={workspaceId} onChange={(id) => change({ workspaceId: id })} />
      <MessageForm
        name={NEW_TASK}
        label="New task"
        button="Add"
        isReady={role.trim() !== ''}
        send={add}
        onType={() => change({ role: role || undefined, workspaceId })}
      >
        <input
          className="grow"
          aria-label="Role"
          placeholder="Role"
          list={listId}
          value={role}
          onChange={({ target }) => change({ role: target.value, isRoleUnsent: target.value !== '' })}
        />
        <datalist id={listId}>
          {[...new Set(roles.map(({ name }) => name))].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </MessageForm>
    </>
  );
}
