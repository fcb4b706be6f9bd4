import { Circle, CircleCheck, CircleDot } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Todo } from '../../../shared/contract/agents/transcript';
import { Refusal } from '../sandbox/refusal';
import { Proposal } from './approval';
import { Fold } from './fold';
import { Message } from './message';
import { Prose } from './prose';
import { describeLookups, type Entry } from './rows';
import { ToolCall } from './tool-call';
import { TurnEnd } from './turn-end';

const STEP_MARKS = { open: Circle, active: CircleDot, done: CircleCheck };
const STEP_WORDS = { open: 'To do', active: 'In progress', done: 'Done' };

function Todos({ todos }: { todos: Todo[] }): ReactNode {
  return (
    <ul className="card todos" aria-label="To-do list">
      {[...todos.entries()].map(([place, { text, state }]) => {
        const Mark = STEP_MARKS[state];
        return (
          <li key={place} className={`row ${{ open: '', active: 'strong', done: 'dim' }[state]}`}>
            <Mark size={13} role="img" aria-label={STEP_WORDS[state]} />
            {text}
          </li>
        );
      })}
    </ul>
  );
}

function Thought({ id, text, isLive }: { id: string; text: string; isLive?: boolean }): ReactNode {
  return (
    <Fold id={id} summary={isLive ? 'Thinking…' : 'Thought'}>
      <div className="dim">
        <Prose text={text} isLive={isLive} />
      </div>
    </Fold>
  );
}

function Nested({ agentId, entries }: { agentId: string; entries: Entry[] }): ReactNode {
  return (
    <div className="nested">
      {entries.map((entry) => (
        <EntryView key={entry.seq} agentId={agentId} entry={entry} />
      ))}
    </div>
  );
}

function Body({ agentId, entry }: { agentId: string; entry: Entry }): ReactNode {
  switch (entry.kind) {
    case 'message':
      return <Message agentId={agentId} row={entry} />;
    case 'said':
      if (!entry.isPlan) return <Prose text={entry.text} />;
      return (
        <Proposal title="Plan" row={entry}>
          <Prose text={entry.text} />
        </Proposal>
      );
    case 'thought':
      return <Thought id={`row-${entry.seq}`} text={entry.text} />;
    case 'live': {
      const { key, kind, text } = entry.live;
      return kind === 'thought' ? <Thought id={key} text={text} isLive /> : <Prose text={text} isLive />;
    }
    case 'note':
      if (entry.refusal) return <Refusal agentId={agentId} refusal={entry.refusal} />;
      if (entry.approval)
        return (
          <Proposal title="Question" row={entry}>
            <p className="plain">{entry.text}</p>
          </Proposal>
        );
      return entry.todos ? <Todos todos={entry.todos} /> : <p className="plain dim small">{entry.text}</p>;
    case 'tool':
      return (
        <ToolCall agentId={agentId} row={entry}>
          {entry.nested && <Nested agentId={agentId} entries={entry.nested} />}
        </ToolCall>
      );
    case 'lookups':
      return (
        <Fold id={`lookups-${entry.seq}`} summary={describeLookups(entry.rows)}>
          <Nested agentId={agentId} entries={entry.rows} />
        </Fold>
      );
    case 'turn':
      return <TurnEnd agentId={agentId} row={entry} />;
  }
}

export const EntryView = memo(function EntryView(props: { agentId: string; entry: Entry }): ReactNode {
  return (
    <article className="entry" data-kind={props.entry.kind}>
      <Body {...props} />
    </article>
  );
});
