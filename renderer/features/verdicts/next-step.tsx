import type { ReactNode } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import { blamed } from '../../../shared/format/verdict-wording';
import { canRun } from '../../shell/access';
import { runAction } from '../../shell/actions';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { Button } from '../../ui/button';

interface Step {
  label: string;
  run(operationId: string): unknown;
}

const ABOUT_TESTS = ['skip', 'only', 'assertion', 'base-tests', 'fewer-tests', 'more-skipped'];
const CARRY_ON = 'Carry on, and finish what is still open.';

function stepForUnchecked({ id, workspaceId }: Agent, { reason }: Verdict): Step | undefined {
  const openSetup = (): void => openDialog({ kind: 'setup', workspaceId });
  if (reason === 'no-repository') return undefined;
  if (reason === 'no-check') return { label: 'Set a check…', run: openSetup };
  if (reason === 'unconfirmed') return { label: 'See the commands', run: openSetup };
  return { label: 'Check now', run: () => call('verdict.check', { agent: id, fresh: reason === 'error' }) };
}

function stepOf(agent: Agent, verdict: Verdict): Step | undefined {
  const { id, git, lastTurn } = agent;
  const { state, tree, flags, conflicts } = verdict;
  const fix = (operationId: string): unknown => call('verdict.fix', { agent: id, tree, operationId });
  if (state === 'unchecked') return stepForUnchecked(agent, verdict);
  if (state === 'ready' && git?.worktree) {
    const { number, state: pullState, tree: pushed } = git.pullRequest ?? {};
    if (pullState !== 'open') return { label: `Land on ${verdict.base}…`, run: () => runAction('land', { agent }) };
    return pushed === tree
      ? undefined
      : { label: `Push to #${number}…`, run: () => runAction('pull-request', { agent }) };
  }
  // A shell would run a message as commands.
  if (!agent.mode) return undefined;
  if (state === 'failing' || (state === 'incomplete' && conflicts)) return { label: 'Ask it to fix this', run: fix };
  if (state === 'suspect') {
    const isAboutTests = blamed(flags).every(({ kind }) => ABOUT_TESTS.includes(kind));
    return { label: isAboutTests ? 'Ask it to restore the tests' : 'Ask it to put this right', run: fix };
  }
  // A failed turn has a banner of its own, which knows the cause.
  if (state !== 'incomplete' || lastTurn?.failure) return undefined;
  return {
    label: 'Ask it to finish',
    run: (operationId) => call('agent.send', { agent: id, id: operationId, text: CARRY_ON }),
  };
}

/** The one thing to do about an agent's verdict. */
export function NextStep({ agent, variant }: { agent: Agent; variant: 'button' | 'button primary' }): ReactNode {
  const { verdict, queued, operation } = agent;
  const isFree = queued === 0 && operation?.state !== 'running' && canRun('verdict.fix', agent);
  const step = verdict && isFree ? stepOf(agent, verdict) : undefined;
  return (
    step && (
      <Button key={step.label} variant={variant} run={step.run}>
        {step.label}
      </Button>
    )
  );
}
