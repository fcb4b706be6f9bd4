// A launch confines the programs that a CLI's settings name. A CLI that reads those again gets a new launch when they change.
import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Lifetime } from '../../core/lifetime';
import { digest } from '../../platform/digest';
import { watchFile } from '../../platform/file-tail';
import { realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { isSandboxed } from './refusal-log';

/** The settings may hold keys, so only a hash is stored. */
const launchedSchema = z.object({ path: z.string(), hash: z.string().optional() });

/** Undefined for a file that is missing or half written. */
async function hashOf({ provider }: AgentHandle, path: string): Promise<string | undefined> {
  const programs = await provider.rereadSettings?.programsIn(path).catch(() => undefined);
  return programs && digest(programs);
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
    if (!isSandboxed(agent)) return;
    this.watch(agent);
    this.check(agent);
  }

  stopFollowing(agentId: string): void {
    this.watches.get(agentId)?.();
    this.watches.delete(agentId);
  }

  private watch(agent: AgentHandle): void {
    this.stopFollowing(agent.record.id);
    const path = this.launched.get(agent)?.path;
    if (path)
      this.watches.set(
        agent.record.id,
        watchFile(realPathOf(path), () => this.check(agent)),
      );
  }

  private check(agent: AgentHandle): void {
    void this.lifetime.inBackground(this.relaunchIfChanged(agent));
  }

  private async relaunchIfChanged(agent: AgentHandle): Promise<void> {
    const { path, hash = digest({}) } = this.launched.get(agent) ?? {};
    const watch = this.watches.get(agent.record.id);
    const now = path && (await hashOf(agent, path));
    // The launch may have ended meanwhile.
    if (!now || this.watches.get(agent.record.id) !== watch) return;
    const isChanged = now !== hash;
    if (isChanged !== Boolean(agent.record.pending?.isNewSettings)) await agent.relaunchFor('isNewSettings', isChanged);
  }
}
