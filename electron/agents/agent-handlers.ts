import type { z } from 'zod';
import type { agentSchema } from '../../shared/contract/agents/schemas';
import type { Command } from '../../shared/contract/command';
import type { Actor } from '../core/actor';
import type { Dispatcher } from '../core/dispatcher';
import type { AgentHandle } from './handle';

type AgentCommand = Command<string, z.ZodObject<{ agent: z.ZodString }>, typeof agentSchema>;

type HandleOnAgent<Handle> = <Declared extends AgentCommand>(
  command: Declared,
  act: (agent: Handle, input: z.output<Declared['input']>, actor: Actor) => unknown,
) => void;

/** Like `commands.handle`, for commands that act on the agent in their input and return it as it is afterwards. */
export function agentHandlers<Handle extends AgentHandle>(
  commands: Dispatcher,
  agents: { find(nameOrId: string): Handle },
): HandleOnAgent<Handle> {
  return (command, act) =>
    commands.handle<AgentCommand>(command, async (input, actor) => {
      const agent = agents.find(input.agent);
      await act(agent, input as Parameters<typeof act>[1], actor);
      return agent.describe();
    });
}
