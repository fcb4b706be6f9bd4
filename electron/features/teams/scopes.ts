import { MusterError } from '../../../shared/contract/errors';
import type { Scope } from '../../../shared/contract/teams/schemas';
import { listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Workspaces } from '../../workspaces/workspaces';
import { forbidden, type TeamActor } from './actor';
import type { Members } from './members';
import type { MeshLink } from './remote-teams';

/** A workspace by its id, every workspace as null, or else the folder that a command was run in. */
interface WantedScope {
  workspaceId?: string | null;
  cwd?: string;
}

interface ScopesDeps {
  members: Members;
  workspaces: Workspaces;
  meshLink: MeshLink;
}

export const isSameRepository = (a: string[], b: string[]): boolean => a.some((key) => b.includes(key));

export const ambiguousWorkspace = (workspaces: string[]): MusterError =>
  new MusterError(
    'usage',
    `That could be meant for any of ${listed(workspaces)}; name a workspace here with --cwd, or add --all-workspaces.`,
  );

/** Which workspace a task or a post belongs to, and which agents that includes. */
export class Scopes {
  private readonly deps: ScopesDeps;

  constructor(deps: ScopesDeps) {
    this.deps = deps;
  }

  includes({ workspaceId, repository }: Scope, agent: AgentHandle): boolean {
    if (this.deps.members.get(agent).allWorkspaces) return true;
    if (workspaceId) return workspaceId === agent.record.workspaceId;
    return !repository || isSameRepository(repository, this.repositoryOf(agent.record.workspaceId));
  }

  /** A workspace, together with its repository on other hosts. Without a workspace, everything. */
  withRepository(workspaceId: string | undefined): Scope {
    return workspaceId ? { workspaceId, repository: this.repositoryOf(workspaceId) } : {};
  }

  /** Undefined for all workspaces, and for one that was removed. */
  nameOf(workspaceId: string | undefined): string | undefined {
    if (!workspaceId) return undefined;
    return this.deps.workspaces.list().find(({ id }) => id === workspaceId)?.name;
  }

  /** The id of the workspace that the caller named or is in. Null means all of them, and undefined means none was given. */
  async workspaceOf({ self }: TeamActor, { workspaceId, cwd }: WantedScope): Promise<string | null | undefined> {
    const { workspaces, meshLink } = this.deps;
    await meshLink.current?.repositories.loaded;
    if (self && workspaceId !== undefined) throw forbidden(self, 'only the user chooses another workspace');
    if (self) return self.record.workspaceId;
    if (workspaceId !== undefined) return workspaceId && workspaces.get(workspaceId).id;
    return cwd && (await workspaces.admit(cwd).catch(() => undefined))?.workspace.id;
  }

  /** If no workspace was given, takes the only one that has `recipients`, or else the only one that there is. */
  choose(given: string | null | undefined, recipients: AgentHandle[]): Scope {
    if (given !== undefined) return { workspaceId: given ?? undefined };
    const all = this.deps.workspaces.list().filter(({ trusted }) => trusted);
    const theirs = all.filter(({ id }) => recipients.some(({ record }) => record.workspaceId === id));
    const candidates = theirs.length > 0 ? theirs : all;
    if (candidates.length > 1) throw ambiguousWorkspace(candidates.map(({ name }) => name));
    return { workspaceId: candidates[0]?.id };
  }

  private repositoryOf(workspaceId: string): string[] {
    return this.deps.meshLink.current?.repositories.of(workspaceId) ?? [];
  }
}
