import type { ReactNode } from 'react';
import { GUESTS } from '../../../shared/contract/address';
import { isRunning, MODE_LABELS, VIEW_LABELS } from '../../../shared/contract/agents/constants';
import type { Agent, PendingChange } from '../../../shared/contract/agents/schemas';
import type { ErrorCode } from '../../../shared/contract/error-data';
import { describeAgent, describePending, soonTime } from '../../../shared/format/wording';
import { AGENT_ACTIONS, menuItems, runAction } from '../../shell/actions';
import { call, isConsole, isLocal } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { findProvider, mayDo, useMay, useProvider } from '../../shell/store';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { attempt } from '../../ui/toasts';
import { LimitBanner } from '../accounts/limit-banner';
import { resumeAgent, switchView } from '../agents/operations';
import { Failure, ShowOutput } from '../jobs/job-parts';
import { WorkBanners } from '../worktrees/banners';
import { MirrorBanner } from './mirror-banner';

const WORTH_RETRYING = ['capacity', 'other'];

const REMEDIES: Partial<Record<ErrorCode, string>> = {
  'session-missing': 'Start a fresh session',
  'session-archived': 'Unarchive and resume',
  'not-running': 'Resume',
};

export function AgentBar({ agent }: { agent: Agent }): ReactNode {
  const { id, model, effort, mode, cwd, name, view } = agent;
  const { label, views = [] } = useProvider(agent.provider) ?? {};
  const facts = [
    label,
    agent.account,
    agent.login,
    mode && MODE_LABELS[mode],
    agent.git?.worktree ? agent.git.branch : !mode && cwd,
    model,
    effort,
  ]
    .filter(Boolean)
    .join(' · ');
  return (
    <div className="agent-bar row">
      <span className="dim small grow cut" title={`${facts}\n${cwd}`}>
        {facts}
      </span>
      {views.length > 1 && !agent.mirror && !agent.host && (
        <Segments
          label={`View of ${name}`}
          value={view}
          choices={views.map((offered) => [offered, VIEW_LABELS[offered]])}
          onChange={(wanted) => attempt(switchView(id, wanted))}
        />
      )}
      <MenuButton
        label={`Actions for the tab of ${name}`}
        items={menuItems([...AGENT_ACTIONS, 'find', 'split'], agent)}
      />
    </div>
  );
}

function Pending({ agent, change }: { agent: string; change: PendingChange }): ReactNode {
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

function Stopped({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, mode } = agent;
  const isSessionGone = problem?.code === 'session-missing';
  const unarchive = problem?.code === 'session-archived';
  const state = status === 'asleep' ? 'Asleep. It goes on in the same session.' : `${describeAgent(agent)}.`;
  const [mayResume, mayRemove] = [useMay('start', agent), useMay('remove', agent) && !isConsole];
  const setup = agent.jobs?.find(({ kind }) => kind === 'setup');
  const again = status === 'exited' ? 'Run again' : 'Resume';
  return (
    <Banner text={problem?.message ?? state} isError={problem !== undefined}>
      {mayResume && (
        <Button look="button primary" run={() => resumeAgent(id, { fresh: isSessionGone, unarchive })}>
          {problem ? (REMEDIES[problem.code] ?? 'Try again') : again}
        </Button>
      )}
      {problem?.code === 'setup-failed' && isLocal(id) && (
        <Button run={() => resumeAgent(id, { skipSetup: true })}>Start without it</Button>
      )}
      {problem?.code === 'setup-failed' && isLocal(id) && setup && <Failure agent={agent} job={setup} />}
      {problem?.code === 'unconfirmed' && isLocal(id) && (
        <Button run={() => openDialog({ kind: 'setup', workspaceId: agent.workspaceId })}>See the commands</Button>
      )}
      {mode && !isSessionGone && isLocal(id) && (
        <button type="button" className="button" onClick={() => openDialog({ kind: 'mode', agentId: id })}>
          Permissions…
        </button>
      )}
      {mayRemove && <Button run={() => runAction('remove', agent)}>Remove</Button>}
    </Banner>
  );
}

/** What the terminal or the chat itself cannot show. */
export function AgentBanners({ agent }: { agent: Agent }): ReactNode {
  const { id, status, problem, unavailable, queued, queuedReason, isQueuePaused, pending, view } = agent;
  if (agent.mirror) return !isConsole && <MirrorBanner agent={agent} />;
  if (agent.stale) {
    const who = agent.host === GUESTS ? agent.name : agent.host;
    const takesMessages = mayDo('send', agent) && findProvider(agent.provider)?.can.transcript !== false;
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
        mayDo('send', agent) &&
        WORTH_RETRYING.includes(agent.lastTurn?.failure?.kind ?? '') && (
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
      {pending && (status === 'working' || status === 'blocked') && <Pending agent={id} change={pending} />}
      {status !== 'starting' && view === 'terminal' && queuedReason && (
        <Banner text={`${queued} queued. ${queuedReason}.`}>
          {isQueuePaused && isRunning(status) && (
            <button type="button" className="button" onClick={() => resumeAgent(id)}>
              Resume
            </button>
          )}
        </Banner>
      )}
      {isLocal(id) && <LimitBanner agent={agent} />}
      {isLocal(id) && <WorkBanners agent={agent} />}
      {!isRunning(status) && !agent.git?.worktree?.isGone && <Stopped agent={agent} />}
    </div>
  );
}
