import './overview.css';
import { X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Status } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { costText, describeAgent, plainWords, shortCount } from '../../../shared/format/wording';
import { counted } from '../../../shared/util/text';
import { agentMenu } from '../../shell/actions';
import { agentsSelector } from '../../shell/agent-map';
import { useAgent, useHost, useProvider, useWorkspace } from '../../shell/store';
import { dismissTab, showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed } from '../../ui/elapsed';
import { IconButton } from '../../ui/icon-button';
import { RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { WorkMarks } from '../roster/work-marks';
import type { MissedEvent } from './absence';
import { dismissAbsence, useMissedEvents } from './away';
import { OVERVIEW_TAB } from './tab';

const COLUMNS: Record<Status, string> = {
  blocked: 'Needs you',
  working: 'Working',
  starting: 'Working',
  idle: 'Idle',
  asleep: 'Stopped',
  exited: 'Stopped',
  unknown: 'Unknown',
};
const FAILED = 'Failed';
const TITLES = [...new Set([COLUMNS.blocked, FAILED, ...Object.values(COLUMNS)])];
/** Columns that are shown only while they have an agent. */
const HIDDEN_WHEN_EMPTY = [FAILED, COLUMNS.unknown];
/** A column grows by one share of the width for this many cards. */
const CARDS_PER_WIDTH = 3;

const columnOf = ({ status, problem, lastTurn }: Agent): string =>
  !['working', 'starting', 'blocked'].includes(status) && (problem || lastTurn?.failure) ? FAILED : COLUMNS[status];

const TONES: Record<MissedEvent['kind'], [word: string, tone: string]> = {
  waits: ['Waits', 'warn'],
  failed: ['Failed', 'bad'],
  conflict: ['Conflict', 'warn'],
  ended: ['Ended', 'ok'],
};

/** The ids of the agents in each column. */
const selectColumns = agentsSelector(columnOf, (agents) => {
  const columns = [...Map.groupBy(agents, columnOf)];
  return new Map(columns.map(([title, members]) => [title, members.map(({ id }) => id)]));
});

const selectCost = agentsSelector(
  ({ spent }) => spent?.costUsd,
  (agents) => agents.reduce((sum, { spent }) => sum + (spent?.costUsd ?? 0), 0),
);

const Card = memo(function Card({ agentId }: { agentId: string }): ReactNode {
  const agent = useAgent(agentId);
  const provider = useProvider(agent?.provider);
  const workspace = useWorkspace(agent?.workspaceId)?.name;
  if (!agent) return null;
  const { id, name, status, since, unread, lastTurn, git, spent, requests } = agent;
  const words = lastTurn?.summary && plainWords(lastTurn.summary);
  const doing = requests[0] ? `${requests[0].title}: ${requests[0].summary}` : describeAgent(agent);
  const hasFailed = agent.problem ?? (status !== 'working' && lastTurn?.failure);
  const changes = git?.changes ?? lastTurn;
  return (
    <RightClickMenu items={() => agentMenu(agent)}>
      <li aria-label={`Card of ${name}`}>
        <button
          type="button"
          className={`card ${status === 'blocked' ? 'attention' : ''}`}
          onClick={() => showAgent(id)}
        >
          <span className="row">
            <StatusMark agent={agent} />
            <span className={`grow truncate ${unread || status === 'blocked' ? 'strong' : ''}`}>{name}</span>
            <Elapsed since={since} />
          </span>
          <span className="dim small truncate">
            {[provider?.label, workspace, agent.role].filter(Boolean).join(' · ')}
          </span>
          {!/^(Done|Idle|Asleep)\b/.test(doing) && (
            <span className={`words small ${hasFailed ? 'bad' : 'dim'}`}>{doing}</span>
          )}
          {words && <span className="words small">{words}</span>}
          <WorkMarks agent={agent} />
          <span className="row wrap small dim">
            {Boolean(git?.changes?.files) && counted(git?.changes?.files ?? 0, 'file')}
            <Diffstat {...changes} />
            <span className="grow" />
            {spent && (spent.costUsd ? costText(spent.costUsd) : `${shortCount(spent.tokens)} tokens`)}
          </span>
        </button>
      </li>
    </RightClickMenu>
  );
});

function Away(): ReactNode {
  const missed = useMissedEvents();
  if (missed.length === 0) return null;
  return (
    <section className="away card" aria-label="While you were away">
      <div className="row">
        <h2 className="grow">While you were away</h2>
        <Button variant="text-button" run={dismissAbsence}>
          Dismiss
        </Button>
      </div>
      <ul>
        {missed.map(({ kind, key, agentId, name, text }) => (
          <li key={key}>
            <button type="button" className="row" title={text} onClick={() => showAgent(agentId)}>
              <span className={`kind small ${TONES[kind][1]}`}>{TONES[kind][0]}</span>
              <span className="strong nowrap">{name}</span>
              <span className="dim small grow truncate">{text}</span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Every agent, in columns by status. */
export function OverviewTab(): ReactNode {
  const byColumn = useHost(selectColumns);
  const count = useHost(({ agents }) => agents.size);
  const cost = useHost(selectCost);
  const titles = TITLES.filter((title) => !HIDDEN_WHEN_EMPTY.includes(title) || byColumn.has(title));
  return (
    <section data-focus className="overview stack" aria-label="Overview" tabIndex={-1}>
      <header className="row">
        <h1>Overview</h1>
        <span className="dim small grow truncate">
          {counted(count, 'agent')}
          {cost > 0 && ` · About ${costText(cost)}`}
        </span>
        <IconButton icon={X} label="Close the overview" onClick={() => dismissTab(OVERVIEW_TAB)} />
      </header>
      <Away />
      <div className="statuses">
        {titles.map((title) => (
          <section
            key={title}
            aria-label={`Column ${title}`}
            style={{ flexGrow: Math.ceil((byColumn.get(title)?.length ?? 0) / CARDS_PER_WIDTH) }}
          >
            <h2>
              {title} <span>{byColumn.get(title)?.length ?? 0}</span>
            </h2>
            <ul>
              {byColumn.get(title)?.map((id) => (
                <Card key={id} agentId={id} />
              ))}
            </ul>
          </section>
        ))}
      </div>
    </section>
  );
}
