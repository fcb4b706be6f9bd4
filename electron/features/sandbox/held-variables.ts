// An agent in place can write what direnv and mise run. So its checkout keeps the variables that it had before the agent.
import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import { Variables } from '../../agents/variables';
import { namesIn } from '../../platform/file-tail';
import { inWorktree } from '../../platform/folder-environment';
import type { LoginEnvironment } from '../../platform/login-environment';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { InstalledClis } from '../../providers/installed';
import { withoutAgentsCode } from '../../sandbox/cli-environment';
import { afterMove } from './moved-checkout';
import { isShellSetting } from './used-outside';

/** What each folder's hooks change in the login shell's variables. The first folder is the root of the checkout. */
const heldSchema = z.array(
  z.object({
    folder: z.string(),
    /** The variables that they set often hold keys, so those are encrypted. */
    sealedEnv: z.string().optional(),
    unset: z.array(z.string()).optional(),
    /** Where the folder was when they ran. Absent until a workspace moves. */
    readIn: z.string().optional(),
  }),
);

export class HeldVariables {
  private readonly agents: Agents;
  private readonly installed: InstalledClis;
  private readonly variables: Variables;
  private readonly held: Slice<z.infer<typeof heldSchema>>;

  constructor(home: string, agents: Agents, installed: InstalledClis) {
    this.agents = agents;
    this.installed = installed;
    // Not the keychain, since a host with no window must be able to read them.
    this.variables = new Variables(home, undefined);
    this.held = agents.slice('sandbox-variables', heldSchema, { onArchive: 'drop' });
  }

  /** Call it before the agent's sandbox starts. `folders` are the root of its checkout, and the likely ones in that. */
  async hold(agent: AgentHandle, folders: string[]): Promise<void> {
    if (this.held.get(agent)) return;
    const login = await this.installed.login();
    const read = async (folder: string): Promise<z.infer<typeof heldSchema>[number]> => {
      const { env: all } = await this.installed.login({ folder });
      const env = Object.fromEntries(Object.entries(all).filter(([name, value]) => login.env[name] !== value));
      const unset = Object.keys(login.env).filter((name) => !(name in all));
      return { folder, unset, sealedEnv: (await this.variables.seal({ env, sealedEnv: undefined })).sealedEnv };
    };
    const held = await Promise.all([...new Set(folders)].map(read));
    agent.commit(() => this.held.set(agent, held));
  }

  release(agent: AgentHandle): void {
    if (this.held.get(agent)) agent.commit(() => this.held.set(agent, undefined));
  }

  followMove(from: string, to: string): void {
    for (const agent of this.agents.all()) {
      const held = this.held.get(agent);
      if (!held?.[0]) continue;
      const moved = afterMove(held[0].folder, from, to);
      const next = held.map((each) => ({ readIn: each.folder, ...each, folder: moved(each.folder) }));
      agent.commit(() => this.held.set(agent, next));
    }
  }

  /** Those of the nearest folder at or above this one, if any is held. */
  async find(wanted: string, login: Environment): Promise<LoginEnvironment | undefined> {
    const paths = [wanted, realPathOf(wanted)];
    const above = this.agents
      .all()
      .filter(({ record }) => record.settings.mode === 'sandbox')
      .flatMap((agent) =>
        (this.held.get(agent) ?? []).map((held, _, all) => ({ ...held, all, name: agent.record.name })),
      )
      .filter(({ folder }) => paths.some((path) => isInside(folder, path)))
      .sort((one, other) => other.folder.length - one.folder.length);
    const [nearest] = above;
    if (!nearest) return undefined;
    const { folder, name, sealedEnv, unset = [], all } = nearest;
    const isUsed = [wanted, ...above.map((held) => held.folder)].flatMap(namesIn).some(isShellSetting);
    const problem = `The variables of ${folder} are from before ${name} started there in a sandbox. They are loaded again once ${name} is removed or leaves the sandbox.`;
    const env = { ...login };
    for (const variable of unset) delete env[variable];
    const [move] = all.flatMap(({ readIn: source, folder: path }) =>
      source && source !== path ? { source, path } : [],
    );
    for (const [variable, value] of Object.entries(await this.variables.open({ env: {}, sealedEnv })))
      env[variable] = move ? inWorktree(value, move) : value;
    const isAgents = (path: string): boolean =>
      above.some((held) => isInside(held.folder, path) || isInside(held.folder, realPathOf(path)));
    return { env, safeEnv: { ...env, ...withoutAgentsCode(env, isAgents) }, ...(isUsed && { problem }) };
  }
}
