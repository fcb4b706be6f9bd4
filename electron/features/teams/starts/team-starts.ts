import { randomUUID } from 'node:crypto';
import { start as startAgent } from '../../../../shared/contract/agents/commands';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { parse } from '../../../../shared/contract/parse';
import type { AgentHandle } from '../../../agents/handle';
import type { Launcher } from '../../../agents/launcher';
import type { Workspaces } from '../../../workspaces/workspaces';
import type { WorktreePlanner } from '../../worktrees/planner';
import { accessOfTeam, type Library } from '../files/library';
import type { Members } from '../members';
import { resolveStart } from './resolve-start';

interface TeamStartsDeps {
  launcher: Launcher;
  members: Members;
  library: Library;
  workspaces: Workspaces;
  planner: WorktreePlanner;
}

/** Starts the agents of a team file as one family. */
export class TeamStarts {
  private readonly deps: TeamStartsDeps;

  constructor(deps: TeamStartsDeps) {
    this.deps = deps;
  }

  /** None starts unless all can. The prompt goes to the first. */
  async start({ name, cwd, prompt, confirmed }: CommandParams<'team.start'>): Promise<AgentHandle[]> {
    const { launcher, members, library, workspaces, planner } = this.deps;
    const team = await library.team(cwd, name);
    const { problem: noWorktrees } = await planner.branches((await workspaces.admit(cwd)).workspace.id);
    const all = team.members.map(({ name, file, worktree, prompt: own }, index) => {
      const text = [own, index === 0 && prompt].filter(Boolean).join('\n\n') || undefined;
      const wanted = { name, cwd, prompt: text, worktree: worktree && !noWorktrees ? {} : undefined };
      return resolveStart(parse(startAgent.input, wanted), file);
    });
    for (const { start } of all) {
      if (launcher.findProvider(start.provider).kind === 'shell')
        throw new MusterError('invalid', `${team.path}: a shell cannot be in a team.`);
      await launcher.check({ ...start, settings: start });
    }
    library.confirm(team.path, accessOfTeam(team), confirmed);

    const shared = { family: randomUUID(), team: team.name };
    const agents = await launcher.addAll(
      all.map(({ start, membership }) => [
        start,
        { initialize: (agent) => members.reset(agent, { ...membership, ...shared }), isNameLoose: true },
      ]),
    );
    // A failure shows as that agent's problem.
    await Promise.allSettled(agents.map((agent) => agent.wake()));
    return agents;
  }
}
