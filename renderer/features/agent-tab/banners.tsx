import './agent-tab.css';
import type { ReactNode } from 'react';
import { GUESTS } from '../../../shared/contract/address';
import { isRunning } from '../../../shared/contract/agents/constants';
import type { Agent, PendingChange } from '../../../shared/contract/agents/schemas';
import type { ErrorCode } from '../../../shared/contract/error-data';
import { describeAgent, describePending, soonTime } from '../../../shared/format/wording';
import { canRun, useCanRun } from '../../shell/access';
import { ActionButton } from '../../shell/action-button';
import { call } from '../../shell/bridge';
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

function PendingBanner({ agentId: id, change }: { agentId: string; change: PendingChange }): ReactNode {
  const { view } = change;
  const canSwitch = useCanRun(view ? 'agent.view' : 'agent.interrupt', id);
  const canCancel = useCanRun('agent.cancelChange', id);
  return (
    <Banner text={`${describePending(change)}.`}>
      {canSwitch && (
        <Button run={() => (view ? switchView(id, view, true) : call('agent.interrupt', { agent: id }))}>
          Interrupt and switch now
        </Button>
      )}
      {canCancel && <Button run={() => call('agent.cancelChange', { agent: id })}>Cancel</Button>}
    </Banner>
  );
}

function StoppedBanner({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, mode } = agent;
  const isSessionGone = problem?.code === 'session-missing';
  const unarchive = problem?.code === 'session-archived';
  const state = status === 'asleep' ? 'Asleep. It resumes in the same session.' : `${describeAgent(agent)}.`;
  const canResume = useCanRun('agent.resume', id);
  // A resume may change the mode or skip the setup only for a caller that may change those directly.
  const canChangeMode = useCanRun('agent.configure', id);
  const canChangeSetup = useCanRun('setup.confirm', id);
  const setup = agent.jobs?.find(({ kind }) => kind === 'setup');
  const again = status === 'exited' ? 'Run again' : 'Resume';
  return (
    <Banner text={problem?.message ?? state} isError={problem !== undefined}>
      {canResume && (
        <Button variant="button primary" run={() => resumeAgent(id, { fresh: isSessionGone, unarchive })}>
          {problem ? (FIX_LABELS[problem.code] ?? 'Try again') : again}
        </Button>
      )}
      {problem?.code === 'setup-failed' && canChangeSetup && (
        <Button run={() => resumeAgent(id, { skipSetup: true })}>Start without it</Button>
      )}
      {problem?.code === 'setup-failed' && setup && canRun('job.output', agent) && (
        <JobFailure agent={agent} job={setup} />
      )}
      {problem?.code === 'unconfirmed' && canChangeSetup && (
        <Button run={() => openDialog({ kind: 'setup', workspaceId: agent.workspaceId })}>See the commands</Button>
      )}
      {mode && !isSessionGone && canChangeMode && (
        <button type="button" className="button" onClick={() => openDialog({ kind: 'mode', agentId: id })}>
          Permissions…
        </button>
      )}
      <ActionButton action="remove" agent={agent}>
        Remove
      </ActionButton>
    </Banner>
  );
}

/** What is happening in the agent's checkout. */
function CheckoutBanners({ agent }: { agent: Agent }): ReactNode {
  const { git, sharesWith, operation } = agent;
  return (
    <>
      {git?.worktree?.isGone && canRun('worktree.remake', agent) && (
        <MissingWorktreeBanner agent={agent} path={git.worktree.path} />
      )}
      {operation && canRun('operation.dismiss', agent) && <OperationBanner agent={agent} operation={operation} />}
      {operation?.state !== 'running' && !operation?.job && canRun('job.output', agent) && <JobBanner agent={agent} />}
      {sharesWith.length > 0 && <SharedFolderBanner agent={agent} />}
    </>
  );
}

/** What the user should know about an agent and cannot see in its terminal or chat. */
export function AgentBanners({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, unavailable, queued, queuedReason, pending, view } = agent;
  if (agent.mirror) return <MirrorBanner agent={agent} />;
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
          {canRun('job.output', agent) && (
            <ShowOutput
              agent={agent}
              job={agent.jobs?.find(({ kind, state }) => kind === 'setup' && state === 'running')}
            />
          )}
        </Banner>
      )}
      {pending && (status === 'working' || status === 'blocked') && <PendingBanner agentId={id} change={pending} />}
      {status !== 'starting' && view === 'terminal' && queuedReason && (
        <Banner text={`${queued} queued. ${queuedReason}.`}>
          {isRunning(status) && (
            <ActionButton action="resume" agent={agent}>
              Resume
            </ActionButton>
          )}
        </Banner>
      )}
      {canRun('agent.handOver', agent) && <LimitBanner agent={agent} />}
      <CheckoutBanners agent={agent} />
      {!isRunning(status) && !agent.git?.worktree?.isGone && <StoppedBanner agent={agent} />}
    </div>
  );
}
