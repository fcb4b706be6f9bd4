import { type ReactNode, useState } from 'react';
import type { Agent } from '../../shared/agent';
import { listed } from '../../shared/text';
import { LANDING_WORDS } from '../../shared/work-wording';
import { call } from '../state/bridge';
import { openDialog } from '../state/dialogs';
import { useHost, useProvider } from '../state/host';
import { showAgent } from '../tabs/store';
import { Banner } from '../ui/banner';
import { Button } from '../ui/button';
import { clearSetback, runningScript, type Setback, update, useSetbacks } from './operations';

function SetbackBanner({
  agent,
  setback: { code, message, skipCheck },
}: {
  agent: Agent;
  setback: Setback;
}): ReactNode {
  const { id, workspaceId } = agent;
  const takesMessages = useProvider(agent.provider)?.can.transcript;
  const sendFailure = (): Promise<void> => call('land.sendFailure', { agent: id }).then(() => clearSetback(id));
  return (
    <Banner text={message} isError>
      {code === 'conflict' && (
        <Button look="button primary" run={() => update(agent, true)}>
          Hand the conflict back
        </Button>
      )}
      {code === 'script-failed' && takesMessages && (
        <Button look="button primary" run={sendFailure}>
          Send it to the agent
        </Button>
      )}
      {code === 'script-failed' && skipCheck && <Button run={skipCheck}>Land anyway</Button>}
      {code === 'unconfirmed' && (
        <Button run={() => openDialog({ kind: 'setup', workspaceId })}>See the commands</Button>
      )}
      <Button run={() => clearSetback(id)}>Dismiss</Button>
    </Banner>
  );
}

function Shared({ names }: { names: string[] }): ReactNode {
  const [dismissed, setDismissed] = useState('');
  return (
    dismissed !== names.join() && (
      <Banner text={`It shares its folder with ${listed(names)}, so they can overwrite each other's edits.`}>
        <Button run={() => setDismissed(names.join())}>Dismiss</Button>
      </Banner>
    )
  );
}

/** What is going on in an agent's folder that the person should know. */
export function WorkBanners({ agent }: { agent: Agent }): ReactNode {
  const { id, git, sharesWith } = agent;
  const setback = useSetbacks((all) => all[id]);
  const busy = useHost(({ agents }) => runningScript(agents, agent, 'setup') ?? runningScript(agents, agent, 'check'));
  const output = busy && <Button run={() => showAgent(busy.id)}>Show the output</Button>;
  return (
    <>
      {git?.worktree?.isGone && (
        <Banner text={`Its worktree, ${git.worktree.path}, is gone.`} isError>
          <Button look="button primary" run={() => call('worktree.remake', { agent: id })}>
            Make it again
          </Button>
          <Button run={() => openDialog({ kind: 'remove', agentId: id })}>Remove</Button>
        </Banner>
      )}
      {git?.landing ? (
        <Banner text={`${LANDING_WORDS[git.landing]}…`}>
          {output}
          <Button run={() => call('land.cancel', { agent: id })}>Cancel</Button>
        </Banner>
      ) : (
        busy && <Banner text={`The ${busy.script} command is running.`}>{output}</Banner>
      )}
      {setback && <SetbackBanner agent={agent} setback={setback} />}
      {sharesWith.length > 0 && <Shared key={id} names={sharesWith} />}
    </>
  );
}
