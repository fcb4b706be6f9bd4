import './standings.css';
import type { ReactNode } from 'react';
import { useState } from 'react';
import type { Standing } from '../../../shared/contract/races/schemas';
import { costText, STATUS_WORDS, shortDuration } from '../../../shared/format/wording';
import { changesProblem, describeChanges, describeCheck } from '../../../shared/format/work-wording';
import { excerpt } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { useEvent } from '../../shell/host-events';
import { findAgent, useHost } from '../../shell/store';
import type { TabViewProps } from '../../shell/tab-kinds';
import { dismissTab, showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { useLoaded } from '../../ui/use-loaded';
import type { Column } from '../review/columns';
import { Columns, changesOf } from '../review/columns';
import { CheckConsentCard } from '../workspaces/check-consent';
import { entrantsOf, standingsTab } from './races';

function EntrantSummary({ standing }: { standing: Standing }): ReactNode {
  const { agentId, status, changes, check, durationMs, costUsd, problem } = standing;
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
          costUsd ? costText(costUsd) : 'cost not reported',
        ].join(' · ')}
        <br />
        <span className={check && { passed: 'ok', failed: 'bad', running: '' }[check]}>
          Check {describeCheck(standing)}
        </span>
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
  const [checks, setChecks] = useState(0);
  useEvent('standings', () => setChecks((count) => count + 1));
  useEvent('check-consent', () => setChecks((count) => count + 1));
  const stamp = useHost((host) =>
    entrantsOf(race, host)
      .map(({ name, status, git }) => name + status + git?.stamp)
      .join(),
  );
  const title = `The race “${race}”`;
  const { value, error } = useLoaded(`${stamp} ${checks}`, async () => {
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
