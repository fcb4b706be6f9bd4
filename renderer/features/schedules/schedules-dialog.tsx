import './schedules.css';
import { type ReactNode, useEffect, useState } from 'react';
import type { Schedule } from '../../../shared/contract/schedules/schemas';
import { describeNext, describeRun } from '../../../shared/format/schedule-wording';
import { plainWords } from '../../../shared/format/wording';
import { call } from '../../shell/bridge';
import { Dialog, DialogButtons } from '../../shell/dialog';
import { closeDialog } from '../../shell/dialogs';
import { useEvent } from '../../shell/host-events';
import { findAgent } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Busy } from '../../ui/busy';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { RemoveButton } from '../../ui/remove-button';
import { attempt } from '../../ui/toasts';
import { useChange } from '../../ui/use-change';
import { useLoaded } from '../../ui/use-loaded';
import { hasUnsentSchedule, ScheduleForm } from './schedule-form';

const SHOWN_RUNS = 3;

function Runs({ schedule: { runs, timezone } }: { schedule: Schedule }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const open = (agentId: string): void => {
    closeDialog();
    showAgent(agentId);
  };
  const shown = showsAll ? runs : runs.slice(0, SHOWN_RUNS);
  return (
    <>
      {shown.map((run) => (
        <div key={`${run.at} ${run.agentId}`} className="small selectable">
          <p className={run.state === 'missed' || run.state === 'failed' ? 'bad' : 'dim'}>
            {describeRun(run, timezone)}{' '}
            {findAgent(run.agentId) && (
              <Button variant="text-button" run={() => open(run.agentId ?? '')}>
                Open
              </Button>
            )}
          </p>
          {run.answer && (
            <details className="run-answer">
              <summary className="truncate">{plainWords(run.answer)}</summary>
              <p>{run.answer}</p>
            </details>
          )}
        </div>
      ))}
      {shown.length < runs.length && (
        <Button variant="text-button" run={() => setShowsAll(true)}>
          Show all {runs.length} runs
        </Button>
      )}
    </>
  );
}

export function SchedulesDialog(): ReactNode {
  const { error, isBusy, change } = useChange();
  const [round, setRound] = useState(0);
  const [isAdding, setAdding] = useState(hasUnsentSchedule);
  const { value: schedules } = useLoaded(`${round}`, () => call('schedule.list', {}));
  useEvent('schedules', () => setRound((before) => before + 1));
  useEffect(() => void attempt(call('schedule.dismiss', {})), []);
  return (
    <Dialog title="Schedules" className="wide">
      <p className="dim">
        Each run starts an agent in a fresh worktree, and is archived if it changes nothing. Runs start only while the
        app or its host is running.
      </p>
      <Busy isBusy={isBusy}>
        <ul className="stack">
          {schedules?.map((schedule) => {
            const { name, cron, timezone, nextAt, prompt, file } = schedule;
            const isPaused = nextAt === undefined;
            return (
              <li key={name} className="card" aria-label={`Schedule ${name}`}>
                <div className="row">
                  <div className="grow">
                    <span className="strong">{name}</span> <code>{cron}</code>{' '}
                    <span className="dim small">
                      {timezone} · {isPaused || 'next '}
                      {describeNext(schedule)}
                    </span>
                    <p className="truncate">{prompt ?? `The agent file ${file}`}</p>
                  </div>
                  <Button run={() => change(() => call('schedule.runNow', { name }))}>Run now</Button>
                  <Button run={() => change(() => call('schedule.pause', { name, isPaused: !isPaused }))}>
                    {isPaused ? 'Resume' : 'Pause'}
                  </Button>
                  <RemoveButton run={() => change(() => call('schedule.remove', { name }))} />
                </div>
                <Runs schedule={schedule} />
              </li>
            );
          })}
        </ul>
        {isAdding && <ScheduleForm save={change} onClose={() => setAdding(false)} />}
      </Busy>
      <ErrorText text={error} />
      <DialogButtons cancel="Close">
        {!isAdding && (
          <Button variant="button primary" run={() => setAdding(true)}>
            New schedule
          </Button>
        )}
      </DialogButtons>
    </Dialog>
  );
}
