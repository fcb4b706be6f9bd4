// A launch confines the programs that a CLI's settings name. A CLI that reads those again gets a new launch when they change.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import { watchFile } from '../../platform/file-tail';
import { realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { isSandboxed } from './refusal-log';

/** The settings may hold keys, so only a hash is stored. */
const launchedSchema = z.object({ path: z.string(), hash: z.string().optional() });

const hashed = (programs: object): string => createHash('sha256').update(JSON.stringify(programs)).digest('hex');

/** Undefined for a file that is missing or half written. */
async function hashOf({ provider }: AgentHandle, path: string): Promise<string | undefined> {
  const programs = await provider.rereadSettings?.programsIn(path).catch(() => undefined);
  return programs && hashed(programs);
}

export class ChangedPrograms {
  private readonly lifetime: Lifetime;
  private readonly launched: Slice<z.infer<typeof launchedSchema>>;
  private readonly watches = new Map<string, () => void>();

  constructor(agents: Agents, lifetime: Lifetime) {
    this.lifetime = lifetime;
    this.launched = agents.slice('sandbox-programs', launchedSchema, { isLazy: true, onArchive: 'drop' });
    lifetime.onClose(() => {
      for (const stop of this.watches.values()) stop();
    });
  }

  async onLaunch(agent: AgentHandle, env: Environment): Promise<void> {
    const path = agent.provider.rereadSettings?.path(env);
    this.launched.set(agent, path ? { path, hash: await hashOf(agent, path) } : undefined);
    this.watch(agent);
  }

  /** For a host that has just started. */
  follow(agent: AgentHandle): void {
    if (isSandboxed(agent)) this.watch(agent)?.();
  }

  stopFollowing(agentId: string): void {
    this.watches.get(agentId)?.();
    this.watches.delete(agentId);
  }

  private watch(agent: AgentHandle): (() => void) | undefined {
    this.stopFollowing(agent.record.id);
    const { path, hash = hashed({}) } = this.launched.get(agent) ?? {};
    if (!path) return undefined;
    const compare = async (): Promise<void> => {
      const now = await hashOf(agent, path);
      const isCurrent = this.watches.get(agent.record.id) === stop;
      const isChanged = now !== hash;
      if (now && isCurrent && isChanged !== Boolean(agent.record.pending?.isNewSettings))
        await agent.relaunchFor('isNewSettings', isChanged);
    };
    const check = (): void => void this.lifetime.inBackground(compare());
    const stop = watchFile(realPathOf(path), check);
    this.watches.set(agent.record.id, stop);
    return check;
  }
}
