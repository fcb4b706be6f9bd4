import { AlarmClock, Check } from 'lucide-react';
import { memo, type ReactNode, useEffect, useReducer } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { describeAgent } from '../../../shared/format/wording';
import { agentsWhere } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { attempt } from '../../ui/toasts';
import { selectAsking } from '../verdicts/reply-form';
import { unreadResults, waitingCards } from './cards';
import { useInboxItem } from './keyboard';
import { QuestionCard } from './question-card';
import { RequestCards } from './request-card';

const SNOOZES = { '15 minutes': 15, '1 hour': 60, '4 hours': 240, '1 day': 1440 };

const Result = memo(function Result({ agent }: { agent: Agent }): ReactNode {
  const { id, name } = agent;
  const snoozes = Object.entries(SNOOZES).map(([span, snoozeMinutes]) => ({
    label: `Snooze for ${span}`,
    run: () => attempt(call('agent.markUnread', { agent: id, snoozeMinutes })),
  }));
  return (
    <li className="result row" aria-label={`Result of ${name}`} {...useInboxItem()}>
      <button
        type="button"
        className="row grow"
        data-key="O"
        title={describeAgent(agent)}
        onClick={() => showAgent(id)}
      >
        <StatusMark agent={agent} />
        <span className="strong truncate">{name}</span>
        <span className="dim small grow truncate">{describeAgent(agent)}</span>
      </button>
      <MenuButton icon={AlarmClock} label={`Snooze ${name}`} items={snoozes} />
      <IconButton
        icon={Check}
        data-key="R"
        label={`Mark ${name} as read`}
        onClick={() => attempt(call('agent.markRead', { agent: id }))}
      />
    </li>
  );
});

/** The current time. Renders again when the next snooze ends. */
function useSnoozeClock(agents: Agent[]): number {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const now = Date.now();
  const next = Math.min(...agents.flatMap(({ snoozedUntil = 0 }) => (snoozedUntil > now ? snoozedUntil : [])));
  useEffect(() => {
    const timer = Number.isFinite(next) ? setTimeout(redraw, next - now) : undefined;
    return () => clearTimeout(timer);
  });
  return now;
}

function Part({ title, count, children }: { title: string; count: number; children: ReactNode }): ReactNode {
  if (count === 0) return null;
  return (
    <section aria-label={title}>
      <div className="heading row">
        <h2>
          {title} <span>{count}</span>
        </h2>
      </div>
      <ul>{children}</ul>
    </section>
  );
}

const selectInInbox = agentsWhere(
  ({ status, requests, unread }) => status === 'blocked' || requests.length > 0 || unread,
);

export function Inbox(): ReactNode {
  const agents = useHost(selectInInbox);
  const cards = waitingCards(agents);
  const asking = useHost(selectAsking);
  const results = unreadResults(agents, useSnoozeClock(agents));
  return (
    <div className="inbox">
      <Part title="Needs you" count={cards.length + asking.length}>
        <RequestCards cards={cards} />
        {asking.map((agent) => (
          <QuestionCard key={agent.id} agent={agent} />
        ))}
      </Part>
      <Part title="Unread" count={results.length}>
        {results.map((agent) => (
          <Result key={agent.id} agent={agent} />
        ))}
      </Part>
    </div>
  );
}
