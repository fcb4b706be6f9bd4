import { onTestFinished } from 'vitest';
import { registerAgentCommands } from '../../electron/agents/commands.ts';
import { Dispatcher } from '../../electron/core/dispatcher.ts';
import { EventBus } from '../../electron/core/events.ts';
import { Lifetime } from '../../electron/core/lifetime.ts';
import { registerTeams } from '../../electron/features/teams/register.ts';
import { openAgents, openStore } from './agent-layer.ts';

const ignore = () => {};
const workspace = { id: 'w', name: 'w', trusted: true, policy: { messaging: 'open', starting: 'open' } };

/** The teams feature on the agents layer. Its agents have no processes, so a test plays their turns. */
export async function openTeams(store = openStore()) {
  const lifetime = new Lifetime(ignore);
  const commands = new Dispatcher(lifetime, ignore, { agentTimeoutMs: 0, checksOutputs: true });
  const published = [];
  const events = new EventBus(store.db, ignore);
  events.onAny((event) => published.push(event));
  const define = (agents) =>
    registerTeams({
      agents,
      store,
      commands,
      lifetime,
      events,
      workspaces: { get: () => workspace, list: () => [workspace] },
      worktrees: { of: ({ record }) => record.cwd.startsWith('/worktrees/') || undefined },
      snapshot: { add: ignore },
      tools: { add: ignore },
      resets: { holdWhile: ignore, reschedule: ignore },
      verdicts: { afterTurn: ignore },
      handOvers: { addHooks: ignore },
    });
  const world = openAgents({ store, define });
  registerAgentCommands({ ...world, commands });
  onTestFinished(() => lifetime.close());
  await lifetime.start(async () => {});

  const add = (id, membership = {}) => {
    const agent = world.addIdle(id);
    world.members.reset(agent, membership);
    return agent;
  };
  /** Calls a command as this agent, or as the user. */
  const call = (name, input, agent) =>
    commands.call(name, input, agent ? { kind: 'agent', agentId: agent.record.id } : { kind: 'user' });
  return { ...world, published, add, call };
}

/** The agent takes its next message, and starts a turn. */
export function takeMessage(agent) {
  const [{ id }] = agent.outbox.entries;
  agent.outbox.setReceipt({ id, state: 'sent' });
  agent.report({ type: 'turn-started' }, { type: 'delivered', messageId: id });
}
