import './verdicts.css';
import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { MAX_REPAIRS } from '../../../shared/contract/verdicts/constants';
import type { ReadyGroup, Verdict } from '../../../shared/contract/verdicts/schemas';
import { type EvidenceLine, evidenceOf, stopsOnQuestion } from '../../../shared/format/verdict-wording';
import { plainWords } from '../../../shared/format/wording';
import { counted, listed } from '../../../shared/util/text';
import { canRun } from '../../shell/access';
import { ActionButton } from '../../shell/action-button';
import { runAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { attempt } from '../../ui/toasts';
import { showJob } from '../jobs/shown-job';
import { useFindings } from '../radar/findings';
import { openReview } from '../review/store';
import { CheckConsentCard } from '../workspaces/check-consent';
import { EvidenceList } from './evidence-list';
import { NextStep } from './next-step';
import { ReplyForm } from './reply-form';
import { standingOf, VerdictBadge } from './verdict-badge';

function togetherLines({ name }: Agent, { agentIds, result }: ReadyGroup): EvidenceLine[] {
  if (!result) return [];
  if (result.culprits.includes(name)) return [{ tone: 'bad', text: result.summary }];
  const others = agentIds.length - result.culprits.length - 1;
  return others > 0 ? [{ tone: 'ok', text: `It passes together with ${counted(others, 'other ready agent')}` }] : [];
}

function Evidence({ agent, verdict }: { agent: Agent; verdict: Verdict }): ReactNode {
  const { id, name, workspaceId, lastTurn, repair } = agent;
  const { state, work, reason, proposedCheck, check } = verdict;
  const group = useHost(({ readyGroups }) => readyGroups.find(({ agentIds }) => agentIds.includes(id)));
  const conflicting = useFindings(id).flatMap(({ kind, base, agents }) =>
    kind === 'conflict' && !base ? agents.filter((other) => other !== name) : [],
  );
  const lines: EvidenceLine[] = [
    ...evidenceOf(verdict),
    ...(conflicting.length > 0 ? [{ tone: 'warn', text: `It conflicts with ${listed(conflicting, 3)}` } as const] : []),
    ...(group ? togetherLines(agent, group) : []),
  ];
  const isAboutTurn = state === 'asks' || (state === 'incomplete' && work !== undefined);
  const dismiss = (): Promise<unknown> => call('verdict.dismiss', { agent: id, turnAt: lastTurn?.at ?? 0 });
  return (
    <>
      {stopsOnQuestion(agent) && canRun('agent.send', agent) && <ReplyForm agent={agent} />}
      {work && (
        <p className="small selectable">
          <span className="dim">Its files alone:</span> <VerdictBadge state={work.state} /> {work.summary}
        </p>
      )}
      {lines.length > 0 && <EvidenceList lines={lines} onOpen={(path) => openReview(id, { scope: 'base', path })} />}
      {proposedCheck && (
        <p className="small selectable">
          <code>{proposedCheck}</code> would suit this repository.
        </p>
      )}
      {reason === 'no-consent' && canRun('check.setConsent', agent) && <CheckConsentCard workspaceId={workspaceId} />}
      {repair?.stopped && <p className="warn small">Automatic repair has stopped. {repair.stopped}.</p>}
      <div className="row wrap links">
        {check && canRun('job.output', agent) && (
          <Button variant="text-button" run={() => showJob(id, check.job)}>
            Show output
          </Button>
        )}
        {check && (
          <ActionButton action="check" agent={agent} variant="text-button">
            Check again
          </ActionButton>
        )}
        {isAboutTurn && agent.requests.length === 0 && canRun('verdict.dismiss', agent) && (
          <Button variant="text-button" run={dismiss}>
            Judge its files alone
          </Button>
        )}
      </div>
      {lastTurn?.summary && (
        <section className="said">
          <h3 className="dim small">The agent said</h3>
          <p className="dim selectable">“{plainWords(lastTurn.summary)}”</p>
        </section>
      )}
    </>
  );
}

/** An agent's verdict, what that rests on, and what to do next. */
export function EvidencePanel({ agent }: { agent: Agent }): ReactNode {
  const { id, name, title, verdict, repair, git, mode } = agent;
  const { state = verdict?.state, text } = standingOf(agent);
  const setRepair = (isAutomatic: boolean): unknown => attempt(call('verdict.setRepair', { agent: id, isAutomatic }));
  return (
    <div className="evidence">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="stack grow body" tabIndex={0}>
        <div className="row">
          <h3 className="dim small grow selectable">{title}</h3>
          {canRun('agent.setTitle', agent) && (
            <IconButton
              icon={Pencil}
              label={`Change the title of ${name}`}
              onClick={() => runAction('retitle', { agent })}
            />
          )}
        </div>
        <p className="selectable">
          {state && <VerdictBadge state={state} />} {verdict?.summary ?? text}
        </p>
        {verdict ? (
          <Evidence agent={agent} verdict={verdict} />
        ) : (
          <p className="dim small">Its files are judged when its turn ends.</p>
        )}
      </div>
      <div className="stack steps">
        {mode && git && canRun('verdict.setRepair', agent) && (
          <Checkbox
            label={`Send failures back, up to ${MAX_REPAIRS} times`}
            isOn={repair?.isAutomatic ?? false}
            onChange={setRepair}
          />
        )}
        <NextStep agent={agent} variant="button primary" />
        <div className="row wrap">
          {Boolean(git?.changes?.files) && <Button run={() => openReview(id, { scope: 'base' })}>Review</Button>}
          {verdict?.state === 'ready' && !git?.pullRequest && (
            <ActionButton action="pull-request" agent={agent}>
              Pull request…
            </ActionButton>
          )}
          {(verdict?.state === 'suspect' || verdict?.state === 'unchecked') && (
            <ActionButton action="land" agent={agent}>
              {verdict.state === 'suspect' ? 'Land anyway…' : 'Land…'}
            </ActionButton>
          )}
        </div>
      </div>
    </div>
  );
}
