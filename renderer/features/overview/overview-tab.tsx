import './overview.css';
import { X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Status } from '../../../shared/contract/agents/constants';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { costText, describeAgent, plainWords, shortCount } from '../../../shared/format/wording';
import { counted } from '../../../shared/util/text';
import { AGENT_ACTIONS, menuItems, runAction } from '../../shell/actions';
import { useHost, useProvider } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed } from '../../ui/elapsed';
import { takeKeyboard } from '../../ui/focus';
import { IconButton } from '../../ui/icon-button';
import { RightClickMenu } from '../../ui/menu';
import { StatusMark } from '../../ui/status-mark';
import { WorkMarks } from '../roster/work-marks';
import type { AgentChange } from './absence';
import { dismissAbsence, useHappenings } from './away';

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
/** These have a column only while they have an agent. */
const RARE = [FAILED, COLUMNS.unknown];
/** A column gets a share of the width for every so many cards. */
const CARDS_PER_WIDTH = 3;

const columnOf = ({ status, problem, lastTurn }: Agent): string =>
  !['working', 'starting', 'blocked'].includes(status) && (problem || lastTurn?.failure) ? FAILED : COLUMNS[status];

const TONES: Record<AgentChange['kind'], [word: string, tone: string]> = {
  waits: ['Waits', 'warn'],
  failed: ['Failed', 'bad'],
  conflict: ['Conflict', 'warn'],
  ended: ['Ended', 'ok'],
};

const Card = memo(function Card({ agent }: { agent: Agent }): ReactNode {
  const { id, name, status, since, unread, lastTurn, git, spent, workspaceId, requests } = agent;
  const provider = useProvider(agent.provider);
  const workspace = useHost(({ workspaces }) => workspaces.find((one) => one.id === workspaceId)?.name);
  const words = lastTurn?.summary && plainWords(lastTurn.summary);
  const doing = requests[0] ? `${requests[0].title}: ${requests[0].summary}` : describeAgent(agent);
  const hasFailed = agent.problem ?? (status !== 'working' && lastTurn?.failure);
  const changes = git?.changes ?? lastTurn;
  return (
    <RightClickMenu items={menuItems(AGENT_ACTIONS, agent)}>
      <li aria-label={`Card of ${name}`}>
        <button type="button" className={`card ${status === 'blocked' ? 'asks' : ''}`} onClick={() => showAgent(id)}>
          <span className="row">
            <StatusMark agent={agent} />
            <span className={`grow cut ${unread || status === 'blocked' ? 'strong' : ''}`}>{name}</span>
            <Elapsed since={since} />
          </span>
          <span className="dim small cut">{[provider?.label, workspace, agent.role].filter(Boolean).join(' · ')}</span>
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
  const happenings = useHappenings();
  if (happenings.length === 0) return null;
  return (
    <section className="away card" aria-label="While you were away">
      <div className="row">
        <h2 className="grow">While you were away</h2>
        <Button look="text-button" run={dismissAbsence}>
          Dismiss
        </Button>
      </div>
      <ul>
        {happenings.map(({ kind, key, agentId, name, text }) => (
          <li key={key}>
            <button type="button" className="row" title={text} onClick={() => showAgent(agentId)}>
              <span className={`kind small ${TONES[kind][1]}`}>{TONES[kind][0]}</span>
              <span className="strong nowrap">{name}</span>
              <span className="dim small grow cut">{text}</span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** Every agent at a glance, in the place of the tabs. */
export function Overview(): ReactNode {
  const agents = useHost((host) => host.agents);
  const byColumn = Map.groupBy(agents, columnOf);
  const titles = TITLES.filter((title) => !RARE.includes(title) || byColumn.has(title));
  const cost = agents.reduce((sum, { spent }) => sum + (spent?.costUsd ?? 0), 0);
  const close = (): void => runAction('overview');
  return (
    <main
      ref={takeKeyboard}
      className="overview stack"
      aria-label="Overview"
      tabIndex={-1}
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <header className="row">
        <h1>Overview</h1>
        <span className="dim small grow cut">
          {counted(agents.length, 'agent')}
          {cost > 0 && ` · ${costText(cost)}, as far as their providers tell`}
        </span>
        <IconButton icon={X} label="Close the overview" onClick={close} />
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
              {byColumn.get(title)?.map((agent) => (
                <Card key={agent.id} agent={agent} />
              ))}
            </ul>
          </section>
        ))}
      </div>
    </main>
  );
}
