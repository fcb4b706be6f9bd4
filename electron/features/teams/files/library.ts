import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { sameName } from '../../../../shared/contract/address';
import { MODE_LABELS } from '../../../../shared/contract/agents/constants';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import {
  DEFAULT_FAMILY_LIMITS,
  DEFAULT_LIMITS,
  LIMIT_LABELS,
  type Limit,
} from '../../../../shared/contract/teams/constants';
import type { Limits, TeamFiles } from '../../../../shared/contract/teams/schemas';
import { listed } from '../../../../shared/util/text';
import { configHome } from '../../../platform/paths';
import { isWider } from '../inheritance';
import type { Teams } from '../teams';
import { type AgentFile, readAgentFile, stemOf } from './agent-file';
import { readTeamFile, type TeamFile } from './team-file';

const MAX_FILES = 500;
const HIDDEN_OR_README = /(^|\/)(\.|readme\.)/i;

type Found<File> = { name: string; path: string; read: File | Error };
type Given = Pick<CommandParams<'agent.start'>, 'mode' | 'limits' | 'familyLimits'>;

async function filesIn(folder: string, ending: RegExp, takesAll = false): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return names
    .filter((name) => ending.test(name) && (takesAll || !HIDDEN_OR_README.test(name)))
    .sort()
    .slice(0, MAX_FILES)
    .map((name) => join(folder, name));
}

async function found<File extends { name: string }>(path: string, reading: Promise<File>): Promise<Found<File>> {
  const read = await reading.catch((error: Error) => error);
  return { name: read instanceof Error ? stemOf(path) : read.name, path, read };
}

const named = <File>(all: Found<File>[], name: string): Found<File> | undefined =>
  all.find((file) => sameName(file.name, name)) ?? all.find((file) => sameName(stemOf(file.path), name));

const nearest = <File>(all: Found<File>[]): Found<File>[] => all.filter((file) => named(all, file.name) === file);

function usable<File>({ read }: Found<File>): File {
  if (read instanceof Error) throw read;
  return read;
}

const looser = (limits: Limits | undefined, defaults: Limits, given: Limits | undefined, whose: string): string[] =>
  (Object.entries(limits ?? {}) as [Limit, number][])
    .filter(([limit, most]) => given?.[limit] === undefined && most > (defaults[limit] ?? 0))
    .map(([limit, most]) => `${most} ${LIMIT_LABELS[limit]}${whose}`);

/** The agent files and team files that a workspace can use, and the access that the user has confirmed for each. */
export class Library {
  private readonly teams: Teams;

  constructor(teams: Teams) {
    this.teams = teams;
  }

  async list(cwd: string): Promise<TeamFiles> {
    const agentFiles = await this.agentFiles(cwd);
    const mistaken = ({ name, path }: Found<unknown>, { message }: Error): TeamFiles['teams'][number] => ({
      name,
      path,
      problem: message,
      wants: [],
    });
    return {
      agents: agentFiles.map((file) => {
        if (file.read instanceof Error) return mistaken(file, file.read);
        const { name, path, description, provider, view, model, effort, mode, role } = file.read;
        return {
          name,
          path,
          description,
          provider,
          view,
          model,
          effort,
          mode,
          role,
          wants: this.unconfirmed(path, this.wantsOf(file.read, {})),
        };
      }),
      teams: (await this.teamFiles(cwd, agentFiles)).map((file) => {
        if (file.read instanceof Error) return mistaken(file, file.read);
        const { name, path, description, members } = file.read;
        return {
          name,
          path,
          description,
          members: members.map((member) => member.name),
          wants: this.unconfirmed(path, this.wantsOfTeam(file.read)),
        };
      }),
    };
  }

  async agentFor({ file, name, cwd }: CommandParams<'agent.start'>): Promise<AgentFile | undefined> {
    const wanted = file ?? name;
    if (!wanted) return undefined;
    const all = await this.agentFiles(cwd);
    const match = file ? this.require(all, file, 'agent') : named(all, wanted);
    return match && usable(match);
  }

  async team(cwd: string, name: string): Promise<TeamFile & { wants: string[] }> {
    const team = usable(this.require(await this.teamFiles(cwd, await this.agentFiles(cwd)), name, 'team'));
    return { ...team, wants: this.wantsOfTeam(team) };
  }

  /** What it asks for beyond the defaults, where the user has not chosen for themselves. */
  wantsOf({ mode, limits, familyLimits }: AgentFile, given: Given): string[] {
    return [
      ...(mode && !given.mode && isWider(mode, 'ask') ? [`"${MODE_LABELS[mode]}"`] : []),
      ...looser(limits, DEFAULT_LIMITS, given.limits, ''),
      ...looser(familyLimits, DEFAULT_FAMILY_LIMITS, given.familyLimits, ' for its family'),
    ];
  }

  /** Throws unless the user has confirmed all of it, now or before. Full access is confirmed each time. */
  confirm(path: string, wants: string[], confirmed: boolean | string[]): void {
    const open = this.unconfirmed(path, wants);
    const missing = confirmed === true ? [] : open.filter((want) => !(confirmed || []).includes(want));
    if (missing.length > 0) throw new MusterError('needs-confirmation', `${path} asks for ${listed(missing)}.`);
    const kept = wants.filter((want) => !want.includes(MODE_LABELS.full));
    if (open.length > 0) this.teams.store.saveValue('team_state', `confirmed ${path}`, kept);
  }

  private wantsOfTeam({ members }: TeamFile): string[] {
    return members.flatMap(({ name, file }) => this.wantsOf(file, {}).map((want) => `${want} for ${name}`));
  }

  private unconfirmed(path: string, wants: string[]): string[] {
    const known = (this.teams.store.values('team_state')[`confirmed ${path}`] ?? []) as string[];
    return wants.filter((want) => !known.includes(want));
  }

  private require<File>(all: Found<File>[], name: string, kind: string): Found<File> {
    const file = named(all, name);
    if (file) return file;
    const known = all.length > 0 ? `; there are ${listed(all.map((other) => other.name))}` : '';
    throw new MusterError('not-found', `There is no ${kind} file named ${name}${known}.`);
  }

  /** They are read from the workspace's own folder, and never from a worktree, where an agent could have changed them. */
  private async folders(cwd: string): Promise<{ workspace: string; own: string[] }> {
    const { workspaces, env } = this.teams.around;
    const workspace = (await workspaces.admit(cwd)).workspace.path;
    return { workspace, own: [join(workspace, '.muster'), configHome(await env())] };
  }

  private async agentFiles(cwd: string): Promise<Found<AgentFile>[]> {
    const { workspace, own } = await this.folders(cwd);
    const [providers, env] = [this.teams.around.providers(), await this.teams.around.env()];
    const places = [
      ...own.map((folder) => ({ folder: join(folder, 'agents'), owner: undefined })),
      ...providers.flatMap(
        (owner) => owner.agentFiles?.folders(workspace, env).map((folder) => ({ folder, owner })) ?? [],
      ),
    ];
    const all = places.map(async ({ folder, owner }) => {
      const paths = await filesIn(folder, /\.md$/i, owner !== undefined);
      const files = await Promise.all(paths.map((path) => found(path, readAgentFile(path, providers, owner))));
      // A provider loads any file that describes an agent, whatever the file is called.
      const isAgent = ({ path, read }: Found<AgentFile>): boolean =>
        !HIDDEN_OR_README.test(relative(folder, path)) || ('description' in read && read.description !== undefined);
      return files.filter(isAgent);
    });
    return nearest((await Promise.all(all)).flat());
  }

  private async teamFiles(cwd: string, agents: Found<AgentFile>[]): Promise<Found<TeamFile>[]> {
    const { own } = await this.folders(cwd);
    const paths = (await Promise.all(own.map((folder) => filesIn(join(folder, 'teams'), /\.ya?ml$/i)))).flat();
    const read = (path: string): Promise<TeamFile> =>
      readTeamFile(path, this.teams.around.providers(), (name) => named(agents, name)?.read);
    return nearest(await Promise.all(paths.map((path) => found(path, read(path)))));
  }
}
