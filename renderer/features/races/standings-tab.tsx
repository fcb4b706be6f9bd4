import './standings.css';
import type { ReactNode } from 'react';
import type { Standing } from '../../../shared/contract/races/schemas';
import { spentText } from '../../../shared/format/cost-wording';
import { STATUS_WORDS, shortDuration } from '../../../shared/format/wording';
import { changesProblem, describeChanges } from '../../../shared/format/work-wording';
import { excerpt } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { findAgent, useHost } from '../../shell/store';
import type { TabViewProps } from '../../shell/tab-kinds';
import { dismissTab, showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';
import type { Column } from '../review/columns';
import { Columns, changesOf } from '../review/columns';
import { VerdictBadge } from '../verdicts/verdict-badge';
import { CheckConsentCard } from '../workspaces/check-consent';
import { entrantsOf, standingsTab } from './races';

function EntrantSummary({ standing }: { standing: Standing }): ReactNode {
  const { agentId, status, changes, durationMs, spent, problem, verdict } = standing;
  const land = (): void => {
    showAgent(agentId);
    openDialog({ kind: 'land', agentId });
  };
  return (
    <>
      <p className="dim small">
        {[
          STATUS_WORDS[status],
          changes ? describeChanges(changes) : 'changes unknown',
          shortDuration(durationMs),
          spentText(spent) ?? 'cost unknown',
        ].join(' · ')}
        <br />
        {verdict ? (
          <>
            <VerdictBadge state={verdict.state} /> {verdict.summary}
          </>
        ) : (
          'No verdict yet'
        )}
      </p>
      {problem && <p className="bad small selectable">{excerpt(problem)}</p>}
      <div className="row wrap">
        <Button disabled={!changes?.files || status === 'working'} run={land}>
          Land this one
        </Button>
        <Button variant="text-button" run={() => showAgent(agentId)}>
          Show
        </Button>
      </div>
    </>
  );
}

export function StandingsTab({ id: race }: TabViewProps): ReactNode {
  const stamp = useHost((host) =>
    entrantsOf(race, host)
      .map(({ name, status, git, verdict }) => name + status + git?.stamp + verdict?.state + verdict?.summary)
      .join(),
  );
  const title = `The race “${race}”`;
  const { value, error } = useLoaded(stamp, async () => {
    const standings = await call('race.standings', { race });
    const columnOf = async (standing: Standing): Promise<Column> => ({
      name: standing.agent,
      agent: standing.agentId,
      heading: <EntrantSummary standing={standing} />,
      problem: changesProblem(findAgent(standing.agentId)),
      changes: standing.changes ? await changesOf(standing.agentId) : { from: '', to: '', files: [] },
    });
    return { standings, columns: await Promise.all(standings.map(columnOf)) };
  });
  const { standings = [], columns = [] } = value ?? {};
  const unchecked = findAgent(standings.find(({ needsConsent }) => needsConsent)?.agentId ?? '');
  const paths = [...new Set(columns.flatMap(({ changes }) => changes.files?.map(({ path }) => path) ?? []))].sort();
  return (
    <section className="standings stack" aria-label={title}>
      <header className="row">
        <h2 className="grow truncate">{title}</h2>
        <Button run={() => dismissTab(standingsTab(race))}>Close</Button>
      </header>
      {unchecked && <CheckConsentCard workspaceId={unchecked.workspaceId} />}
      <Columns id={`race ${race}`} columns={columns} paths={paths} error={error} />
    </section>
  );
}
