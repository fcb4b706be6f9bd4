import type { ComponentProps, ReactNode } from 'react';
import type { Agent } from '../../shared/contract/agents/schemas';
import type { ActionId } from '../../shared/contract/desktop/actions';
import { Button } from '../ui/button';
import { runAction, useIsOffered } from './actions';

interface Props extends Omit<ComponentProps<typeof Button>, 'run'> {
  action: ActionId;
  agent: Agent;
}

/** Runs an action on an agent. It is shown only while the action applies, as in the agent's menu. */
export function ActionButton({ action, agent, ...rest }: Props): ReactNode {
  return useIsOffered(action, agent) && <Button run={() => runAction(action, { agent })} {...rest} />;
}
