import { MusterError } from '../../../shared/contract/errors';
import type { Scope } from '../../../shared/contract/teams/schemas';
import { listed } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { TeamActor } from './actor';
import { forbidden } from './policies';
import type { Teams } from './teams';

/** A workspace by its id, all of them as null, or else the folder that a command was run in. */
export interface WantedScope {
  workspaceId?: string | null;
  cwd?: string;
}

export const isSameRepository = (a: string[], b: string[]): boolean => a.some((key) => b.includes(key));

/** Which workspace a task or a post belongs to, and which agents that takes in. */
export class Scopes {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  includes({ workspaceId, repository }: Scope, { record }: Supervisor): boolean {
    if (record.member.allWorkspaces) return true;
    if (workspaceId) return workspaceId === record.workspaceId;
    return !repository || isSameRepository(repository, this.repositoryOf(record.workspaceId));
  }

  repositoryOf(workspaceId: string): string[] {
    return this.teams.afar?.repositories.of(workspaceId) ?? [];
  }

  /** Absent for all workspaces, and for one that was removed. */
  nameOf(workspaceId: string | undefined): string | undefined {
    if (!workspaceId) return undefined;
    return this.teams.around.workspaces.list().find(({ id }) => id === workspaceId)?.name;
  }

  /** The workspace that the caller named or is in. Null is all, and undefined leaves it open. */
  async given({ self }: TeamActor, { workspaceId, cwd }: WantedScope): Promise<string | null | undefined> {
    const { around, afar } = this.teams;
    await afar?.repositories.loaded;
    if (self && workspaceId !== undefined) throw forbidden(self, 'only the user chooses another workspace');
    if (self) return self.record.workspaceId;
    if (workspaceId !== undefined) return workspaceId && around.workspaces.get(workspaceId).id;
    return cwd && (await around.workspaces.admit(cwd).catch(() => undefined))?.workspace.id;
  }

  /** Where none was given: the only workspace of the `agents` that it could be meant for, or the only one there is. */
  choose(given: string | null | undefined, agents: Supervisor[]): Scope {
    if (given !== undefined) return { workspaceId: given ?? undefined };
    const all = this.teams.around.workspaces.list().filter(({ trusted }) => trusted);
    const theirs = all.filter(({ id }) => agents.some(({ record }) => record.workspaceId === id));
    const candidates = theirs.length > 0 ? theirs : all;
    if (candidates.length > 1) throw ambiguous(candidates.map(({ name }) => name));
    return { workspaceId: candidates[0]?.id };
  }
}

export const ambiguous = (workspaces: string[]): MusterError =>
  new MusterError(
    'usage',
    `That could be meant for any of ${listed(workspaces)}; name a workspace here with --cwd, or add --all-workspaces.`,
  );
