import './agent-tab.css';
import type { ReactNode } from 'react';
import { GUESTS } from '../../../shared/contract/address';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { Agent, PendingChange } from '../../../shared/contract/agents/schemas';
import type { ErrorCode } from '../../../shared/contract/error-data';
import { describeAgent, describePending, soonTime } from '../../../shared/format/wording';
import { canRun, useCanRun } from '../../shell/access';
import { runAction } from '../../shell/actions';
import { call, isConsole, isLocal } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { findProvider } from '../../shell/store';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { LimitBanner } from '../accounts/limit-banner';
import { resumeAgent, switchView } from '../agents/operations';
import { JobBanner } from '../jobs/job-banner';
import { JobFailure, ShowOutput } from '../jobs/job-parts';
import { OperationBanner } from '../landing/operation-banner';
import { MissingWorktreeBanner, SharedFolderBanner } from '../worktrees/banners';
import { MirrorBanner } from './mirror-banner';

const RETRYABLE_FAILURES = ['capacity', 'other'];

const FIX_LABELS: Partial<Record<ErrorCode, string>> = {
  'session-missing': 'Start a fresh session',
  'session-archived': 'Unarchive and resume',
  'not-running': 'Resume',
};

function PendingBanner({ agent, change }: { agent: string; change: PendingChange }): ReactNode {
  const { view } = change;
  return (
    <Banner text={`${describePending(change)}.`}>
      <Button run={() => (view ? switchView(agent, view, true) : call('agent.interrupt', { agent }))}>
        Interrupt and switch now
      </Button>
      <Button run={() => call('agent.cancelChange', { agent })}>Cancel</Button>
    </Banner>
  );
}

function StoppedBanner({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, mode } = agent;
  const isSessionGone = problem?.code === 'session-missing';
  const unarchive = problem?.code === 'session-archived';
  const state = status === 'asleep' ? 'Asleep. It resumes in the same session.' : `${describeAgent(agent)}.`;
  const canResume = useCanRun('agent.resume', id);
  const canRemove = useCanRun('agent.remove', id);
  const setup = agent.jobs?.find(({ kind }) => kind === 'setup');
  const again = status === 'exited' ? 'Run again' : 'Resume';
  return (
    <Banner text={problem?.message ?? state} isError={problem !== undefined}>
      {canResume && (
        <Button variant="button primary" run={() => resumeAgent(id, { fresh: isSessionGone, unarchive })}>
          {problem ? (FIX_LABELS[problem.code] ?? 'Try again') : again}
        </Button>
      )}
      {problem?.code === 'setup-failed' && isLocal(id) && (
        <Button run={() => resumeAgent(id, { skipSetup: true })}>Start without it</Button>
      )}
      {problem?.code === 'setup-failed' && isLocal(id) && setup && <JobFailure agent={agent} job={setup} />}
      {problem?.code === 'unconfirmed' && isLocal(id) && (
        <Button run={() => openDialog({ kind: 'setup', workspaceId: agent.workspaceId })}>See the commands</Button>
      )}
      {mode && !isSessionGone && isLocal(id) && (
        <button type="button" className="button" onClick={() => openDialog({ kind: 'mode', agentId: id })}>
          Permissions…
        </button>
      )}
      {canRemove && <Button run={() => runAction('remove', { agent })}>Remove</Button>}
    </Banner>
  );
}

/** What is happening in the agent's checkout. */
function CheckoutBanners({ agent }: { agent: Agent }): ReactNode {
  const { git, sharesWith, operation } = agent;
  return (
    <>
      {git?.worktree?.isGone && <MissingWorktreeBanner agent={agent} path={git.worktree.path} />}
      {operation && <OperationBanner agent={agent} operation={operation} />}
      {operation?.state !== 'running' && !operation?.job && <JobBanner agent={agent} />}
      {sharesWith.length > 0 && <SharedFolderBanner agent={agent} />}
    </>
  );
}

/** What the user should know about an agent and cannot see in its terminal or chat. */
export function AgentBanners({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, unavailable, queued, queuedReason, isQueuePaused, pending, view } = agent;
  if (agent.mirror) return !isConsole && <MirrorBanner agent={agent} />;
  if (agent.stale) {
    const who = agent.host === GUESTS ? agent.name : agent.host;
    const takesMessages = canRun('agent.send', agent) && findProvider(agent.provider)?.can.transcript !== false;
    const waiting = takesMessages ? ' A message waits until it is back.' : '';
    return <Banner text={`${who} has been offline since ${soonTime(agent.since)}.${waiting}`} />;
  }
  return (
    <div className="banners">
      {unavailable.map((text) => (
        <Banner key={text} text={text} />
      ))}
      {isRunning(status) && problem && <Banner text={problem.message} isError />}
      {status === 'idle' &&
        queued === 0 &&
        canRun('agent.send', agent) &&
        RETRYABLE_FAILURES.includes(agent.lastTurn?.failure?.kind ?? '') && (
          <Banner text="The last turn failed.">
            <Button run={() => call('agent.send', { agent: id, text: 'Try again.' })}>Try again</Button>
          </Banner>
        )}
      {status === 'starting' && (
        <Banner text={`${agent.activity ?? 'Starting'}…`}>
          {isLocal(id) && (
            <ShowOutput
              agent={agent}
              job={agent.jobs?.find(({ kind, state }) => kind === 'setup' && state === 'running')}
            />
          )}
        </Banner>
      )}
      {pending && (status === 'working' || status === 'blocked') && <PendingBanner agent={id} change={pending} />}
      {status !== 'starting' && view === 'terminal' && queuedReason && (
        <Banner text={`${queued} queued. ${queuedReason}.`}>
          {isQueuePaused && isRunning(status) && (
            <button type="button" className="button" onClick={() => resumeAgent(id)}>
              Resume
            </button>
          )}
        </Banner>
      )}
      {canRun('agent.handOver', agent) && <LimitBanner agent={agent} />}
      {isLocal(id) && <CheckoutBanners agent={agent} />}
      {!isRunning(status) && !agent.git?.worktree?.isGone && <StoppedBanner agent={agent} />}
    </div>
  );
}
