import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';

/** `tree` is the agent's files as they were shown. This is a stored format: add to it, or migrate. */
const lastLandingSchema = z.object({ tree: z.string(), base: z.string(), commit: z.string(), at: z.number() });
type LastLanding = z.infer<typeof lastLandingSchema>;

/** Each agent's last landing. */
export class LastLandings {
  private readonly slice: Slice<LastLanding>;

  constructor(agents: Agents) {
    this.slice = agents.slice('lastLanding', lastLandingSchema, { isLazy: true });
  }

  /** Also of an agent that has been archived since. */
  of(agentId: string): LastLanding | undefined {
    return this.slice.readStored(agentId);
  }

  save(agent: AgentHandle, landing: Omit<LastLanding, 'at'>): void {
    this.slice.set(agent, { ...landing, at: Date.now() });
  }
}
