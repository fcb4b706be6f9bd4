import './overview.css';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { spentText } from '../../../shared/format/cost-wording';
import { counted } from '../../../shared/util/text';
import { agentsSelector } from '../../shell/agent-map';
import { useHost } from '../../shell/store';
import { dismissTab, showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { IconButton } from '../../ui/icon-button';
import type { MissedEvent } from './absence';
import { dismissAbsence, useMissedEvents } from './away';
import { BoardCard } from './board-card';
import { COLUMNS, type Place, placeOf } from './columns';
import { ReadyGroups } from './ready-groups';
import { OVERVIEW_TAB } from './tab';

const COUNTED_STATES = ['asks', 'suspect', 'failing', 'incomplete', 'ready', 'landed'] as const;

const TONES: Record<MissedEvent['kind'], [word: string, tone: string]> = {
  waits: ['Waits', 'warn'],
  failed: ['Failed', 'bad'],
  conflict: ['Conflict', 'warn'],
  ended: ['Ended', 'ok'],
};

/** The ids of the agents in each list. */
const selectPlaces = agentsSelector(placeOf, (agents) => {
  const places = [...Map.groupBy(agents, placeOf)];
  return new Map(places.map(([place, members]) => [place, members.map(({ id }) => id)]));
});

function totalSpent(agents: Agent[]): Agent['spent'] {
  const all = agents.flatMap(({ spent }) => spent ?? []);
  const sum = (field: 'tokens' | 'costUsd' | 'unknownCostTurns'): number =>
    all.reduce((total, spent) => total + (spent[field] ?? 0), 0);
  const isCostEstimated = all.some((spent) => spent.isCostEstimated);
  return all.length > 0
    ? {
        tokens: sum('tokens'),
        costUsd: sum('costUsd') || undefined,
        unknownCostTurns: sum('unknownCostTurns'),
        isCostEstimated,
      }
    : undefined;
}

/** For example, "6 agents · 1 asks you · 2 ready · $4.12". */
const selectSummary = agentsSelector(
  ({ verdict, spent }) => `${verdict?.state} ${spentText(spent)}`,
  (agents) => {
    const counts = COUNTED_STATES.map((state) => {
      const { length } = agents.filter(({ verdict }) => verdict?.state === state);
      return length > 0 && `${length} ${state === 'asks' ? (length === 1 ? 'asks you' : 'ask you') : state}`;
    });
    return [counted(agents.length, 'agent'), ...counts, spentText(totalSpent(agents))].filter(Boolean).join(' · ');
  },
);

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

function List({ place, agentIds = [] }: { place: Place; agentIds?: string[] }): ReactNode {
  return (
    <section aria-label={`Column ${place}`}>
      <h2>
        {place} <span>{agentIds.length}</span>
      </h2>
      <ul>
        {agentIds.map((id) => (
          <BoardCard key={id} agentId={id} />
        ))}
      </ul>
      {place === 'Ready' && <ReadyGroups />}
    </section>
  );
}

/** Every agent, in columns by what its work needs next. */
export function BoardTab(): ReactNode {
  const byPlace = useHost(selectPlaces);
  const summary = useHost(selectSummary);
  const columns = COLUMNS.map(({ places, isFixed }) =>
    places.filter((place, at) => byPlace.has(place) || (isFixed && at === 0)),
  );
  return (
    <section data-focus className="overview stack" aria-label="Board" tabIndex={-1}>
      <header className="row">
        <h1>Board</h1>
        <span className="dim grow truncate" title={summary}>
          {summary}
        </span>
        <IconButton icon={X} label="Close the board" onClick={() => dismissTab(OVERVIEW_TAB)} />
      </header>
      <Away />
      <div className="statuses">
        {columns
          .filter((places) => places.length > 0)
          .map((places) => (
            <div key={places[0]} className="column">
              {places.map((place) => (
                <List key={place} place={place} agentIds={byPlace.get(place)} />
              ))}
            </div>
          ))}
      </div>
    </section>
  );
}
