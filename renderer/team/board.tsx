import { type ReactNode, useId, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { senderName } from '../../shared/address';
import type { Task } from '../../shared/team';
import { call } from '../state/bridge';
import { useHost } from '../state/host';
import { Button } from '../ui/button';
import { ErrorText } from '../ui/dialog';
import { Entry, Words, Writer } from './parts';
import { useTeam } from './use-team';

const COLUMNS: [title: string, states: Task['state'][]][] = [
  ['Under way', ['held']],
  ['Waiting', ['open']],
  ['Ended', ['done', 'failed', 'cancelled']],
];

function Card({ task }: { task: Task }): ReactNode {
  const { id, at, role, text, from, state, holder, attempts, result, reason } = task;
  const isLive = state === 'open' || state === 'held';
  const facts = [
    `from ${senderName(from)}`,
    holder && `${state} by ${holder}`,
    !holder && !isLive && state,
    attempts > 1 && `attempt ${attempts}`,
  ];
  return (
    <Entry who={`${id}. ${role}`} facts={facts.filter(Boolean).join(' · ')} at={at}>
      <Words text={text} />
      {result && (
        <div className={state === 'failed' ? 'bad' : 'dim'}>
          <Words text={result} />
        </div>
      )}
      {reason && <p className="dim small">{reason}.</p>}
      {isLive && (
        <Button look="text-button" run={() => call('task.cancel', { id })}>
          Cancel
        </Button>
      )}
    </Entry>
  );
}

export function Board(): ReactNode {
  const circumstances = useHost(({ agents, isPaused }) =>
    [isPaused, ...agents.map(({ role, team }) => `${role} ${team?.policy.messaging}`)].join(),
  );
  const { value: tasks, error } = useTeam('tasks', circumstances, () => call('task.list', {}));
  const roles = useHost(useShallow(({ agents }) => [...new Set(agents.flatMap(({ role }) => role ?? []))]));
  const [typed, setRole] = useState<string>();
  const role = typed ?? roles[0] ?? '';
  const listId = useId();
  return (
    <>
      <ErrorText text={error} />
      <div className="scrolls stack">
        {tasks?.length === 0 && <p className="dim small">No tasks yet. Each goes to one free agent of its role.</p>}
        {COLUMNS.map(([title, states]) => {
          const held = tasks?.filter(({ state }) => states.includes(state)) ?? [];
          return (
            held.length > 0 && (
              <section key={title} aria-label={title}>
                <h3>
                  {title} ({held.length})
                </h3>
                <ul>
                  {(title === 'Ended' ? held.reverse() : held).map((task) => (
                    <Card key={task.id} task={task} />
                  ))}
                </ul>
              </section>
            )
          );
        })}
      </div>
      <Writer
        label="New task"
        button="Add"
        isReady={role.trim() !== ''}
        send={(text) => call('task.add', { role, text })}
      >
        <input
          className="grow"
          aria-label="Role"
          placeholder="Role"
          list={listId}
          value={role}
          onChange={({ target }) => setRole(target.value)}
        />
        <datalist id={listId}>
          {roles.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </Writer>
    </>
  );
}
