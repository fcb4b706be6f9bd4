import { type ReactNode, useEffect, useState } from 'react';
import type { Standing } from '../../../shared/contract/races/schemas';
import type { Finding } from '../../../shared/contract/radar/schemas';
import type { Changes } from '../../../shared/contract/review/schemas';
import { costText, STATUS_WORDS, shortDuration } from '../../../shared/format/wording';
import { changesProblem, describeChanges, describeCheck, describeFiles } from '../../../shared/format/work-wording';
import { excerpt } from '../../../shared/util/text';
import { bridge, call } from '../../shell/bridge';
import { Dialog, DialogButtons, ErrorText } from '../../shell/dialog';
import { closeDialog, openDialog } from '../../shell/dialogs';
import { findAgent, useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Choice } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';
import { FileView } from './file-view';

interface Column {
  name: string;
  agent: string;
  changes: Pick<Changes, 'from' | 'to'> & Partial<Pick<Changes, 'files'>>;
  heading?: ReactNode;
  /** Why its changes cannot be read. */
  problem?: string;
}

const changesOf = (agent: string): Promise<Changes> => call('review.changes', { agent, scope: 'base' });

function Columns({ columns, paths, error }: { columns: Column[]; paths: string[]; error?: string }): ReactNode {
  const [chosen, setChosen] = useState('');
  const path = paths.includes(chosen) ? chosen : paths[0];
  return (
    <>
      <ErrorText text={error} />
      {path && (
        <div>
          <Choice label="File" value={path} choices={paths.map((each) => [each, each])} onChange={setChosen} />
        </div>
      )}
      <div className="columns">
        {columns.length === 0 && !error && <p className="empty grow">Reading the changes…</p>}
        {columns.map(({ name, agent, changes: { from, to, files }, heading, problem }) => {
          const file = files?.find((each) => each.path === path || each.oldPath === path);
          return (
            <section key={name} aria-label={name}>
              <header className="stack">
                <h3 className="cut">{name}</h3>
                {heading}
              </header>
              {path && (file || !files) ? (
                <FileView
                  key={path}
                  range={{ agent, from, to, path: file?.path ?? path, oldPath: file?.oldPath }}
                  stamp={from + to}
                />
              ) : (
                <p className="empty">
                  {problem ?? (path ? 'It has not changed this file.' : 'No changes against its base.')}
                </p>
              )}
            </section>
          );
        })}
      </div>
    </>
  );
}

export function CompareDialog({ finding }: { finding: Finding }): ReactNode {
  const { id, agents, agentIds, base, files } = finding;
  const { value: columns, error } = useLoaded(id, async () => {
    const own = await Promise.all(
      agentIds.map(
        async (agent, at): Promise<Column> => ({ name: agents[at] ?? '', agent, changes: await changesOf(agent) }),
      ),
    );
    const [first] = own;
    return base && first
      ? [first, { name: base.name, agent: first.agent, changes: { from: first.changes.from, to: base.commit } }]
      : own;
  });
  return (
    <Dialog title={`${agents[0]} and ${agents[1]}`} className="comparison">
      <p className="dim cut">{describeFiles(finding, 3).join('; ')}</p>
      <Columns columns={columns ?? []} paths={files} error={error} />
      <DialogButtons cancel="Close">{null}</DialogButtons>
    </Dialog>
  );
}

function Facts({ standing }: { standing: Standing }): ReactNode {
  const { agentId, status, changes, check, durationMs, costUsd, problem } = standing;
  const leaveFor = (go: () => void) => (): void => {
    closeDialog();
    showAgent(agentId);
    go();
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
        <Button
          disabled={!changes?.files || status === 'working'}
          run={leaveFor(() => openDialog({ kind: 'land', agentId }))}
        >
          Land this one
        </Button>
        <Button look="text-button" run={leaveFor(() => {})}>
          Show
        </Button>
      </div>
    </>
  );
}

export function StandingsDialog({ race }: { race: string }): ReactNode {
  const [checks, setChecks] = useState(0);
  useEffect(() => bridge.onEvent(({ type }) => type === 'standings' && setChecks((count) => count + 1)), []);
  const stamp = useHost(({ agents }) =>
    agents.map((agent) => agent.race === race && agent.status + agent.git?.stamp).join(),
  );
  const { value: columns = [], error } = useLoaded(`${stamp} ${checks}`, async () => {
    const standings = await call('race.standings', { race });
    const columnOf = async (standing: Standing): Promise<Column> => ({
      name: standing.agent,
      agent: standing.agentId,
      heading: <Facts standing={standing} />,
      problem: changesProblem(findAgent(standing.agentId)),
      changes: standing.changes ? await changesOf(standing.agentId) : { from: '', to: '', files: [] },
    });
    return Promise.all(standings.map(columnOf));
  });
  const paths = [...new Set(columns.flatMap(({ changes }) => changes.files?.map(({ path }) => path) ?? []))].sort();
  return (
    <Dialog title={`The race “${race}”`} className="comparison">
      <Columns columns={columns} paths={paths} error={error} />
      <DialogButtons cancel="Close">{null}</DialogButtons>
    </Dialog>
  );
}
