import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { sameName } from '../../../../shared/contract/address';
import { isWider, MODE_LABELS } from '../../../../shared/contract/agents/constants';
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
import type { Environment } from '../../../platform/spawn';
import type { Registry } from '../../../providers/registry';
import type { Store } from '../../../store/store';
import type { Values } from '../../../store/values';
import type { Workspaces } from '../../../workspaces/workspaces';
import { type AgentFile, readAgentFile, stemOf } from './agent-file';
import { readTeamFile, type TeamFile } from './team-file';

const MAX_FILES = 500;
const HIDDEN_OR_README = /(^|\/)(\.|readme\.)/i;

/** `read` is the file's content, or the mistake in it. */
type Found<File> = { name: string; path: string; read: File | Error };
type Given = Pick<CommandParams<'agent.start'>, 'mode' | 'limits' | 'familyLimits'>;

async function filesIn(folder: string, ending: RegExp, includesHidden = false): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return names
    .filter((name) => ending.test(name) && (includesHidden || !HIDDEN_OR_README.test(name)))
    .sort()
    .slice(0, MAX_FILES)
    .map((name) => join(folder, name));
}

async function toFound<File extends { name: string }>(path: string, reading: Promise<File>): Promise<Found<File>> {
  const read = await reading.catch((error: Error) => error);
  return { name: read instanceof Error ? stemOf(path) : read.name, path, read };
}

const named = <File>(all: Found<File>[], name: string): Found<File> | undefined =>
  all.find((file) => sameName(file.name, name)) ?? all.find((file) => sameName(stemOf(file.path), name));

/** Of several files with one name, the first counts. */
const withoutShadowed = <File>(all: Found<File>[]): Found<File>[] =>
  all.filter((file) => named(all, file.name) === file);

function contentOf<File>({ read }: Found<File>): File {
  if (read instanceof Error) throw read;
  return read;
}

const raisedLimits = (
  limits: Limits | undefined,
  defaults: Limits,
  given: Limits | undefined,
  suffix: string,
): string[] =>
  (Object.entries(limits ?? {}) as [Limit, number][])
    .filter(([limit, max]) => given?.[limit] === undefined && max > (defaults[limit] ?? 0))
    .map(([limit, max]) => `${max} ${LIMIT_LABELS[limit]}${suffix}`);

/** What a file asks for beyond the defaults, one phrase each. What the user has `given` in its place is left out. */
export function requestedAccess({ mode, limits, familyLimits }: AgentFile, given: Given = {}): string[] {
  return [
    ...(mode && !given.mode && isWider(mode, 'ask') ? [`"${MODE_LABELS[mode]}"`] : []),
    ...raisedLimits(limits, DEFAULT_LIMITS, given.limits, ''),
    ...raisedLimits(familyLimits, DEFAULT_FAMILY_LIMITS, given.familyLimits, ' for its family'),
  ];
}

export const accessOfTeam = ({ members }: TeamFile): string[] =>
  members.flatMap(({ name, file }) => requestedAccess(file).map((access) => `${access} for ${name}`));

interface LibraryDeps {
  store: Store;
  workspaces: Workspaces;
  providers: Registry;
  env(): Promise<Environment>;
}

/** The agent files and team files that a workspace can use, and the access that the user has confirmed for each. */
export class Library {
  private readonly deps: LibraryDeps;
  /** By the file's path. */
  private readonly confirmed: Values<string[]>;

  constructor(deps: LibraryDeps) {
    this.deps = deps;
    this.confirmed = deps.store.table({
      table: 'team_state',
      prefix: 'confirmed ',
      schema: z.array(z.string()),
      subject: 'the confirmed access of',
    });
  }

  async list(cwd: string): Promise<TeamFiles> {
    const agentFiles = await this.agentFiles(cwd);
    const withProblem = ({ name, path }: Found<unknown>, { message }: Error): TeamFiles['teams'][number] => ({
      name,
      path,
      problem: message,
      wants: [],
    });
    return {
      agents: agentFiles.map((file) => {
        if (file.read instanceof Error) return withProblem(file, file.read);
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
          wants: this.unconfirmed(path, requestedAccess(file.read)),
        };
      }),
      teams: (await this.teamFiles(cwd, agentFiles)).map((file) => {
        if (file.read instanceof Error) return withProblem(file, file.read);
        const { name, path, description, members } = file.read;
        return {
          name,
          path,
          description,
          members: members.map((member) => member.name),
          wants: this.unconfirmed(path, accessOfTeam(file.read)),
        };
      }),
    };
  }

  async agentFor({ file, name, cwd }: CommandParams<'agent.start'>): Promise<AgentFile | undefined> {
    const wanted = file ?? name;
    if (!wanted) return undefined;
    const all = await this.agentFiles(cwd);
    const match = file ? this.require(all, file, 'agent') : named(all, wanted);
    return match && contentOf(match);
  }

  async team(cwd: string, name: string): Promise<TeamFile> {
    return contentOf(this.require(await this.teamFiles(cwd, await this.agentFiles(cwd)), name, 'team'));
  }

  /** Throws unless the user has confirmed all of it, now or before. Full access is confirmed each time. */
  confirm(path: string, requested: string[], confirmed: boolean | string[]): void {
    const unconfirmed = this.unconfirmed(path, requested);
    const missing = confirmed === true ? [] : unconfirmed.filter((access) => !(confirmed || []).includes(access));
    if (missing.length > 0) throw new MusterError('needs-confirmation', `${path} asks for ${listed(missing)}.`);
    const remembered = requested.filter((access) => !access.includes(MODE_LABELS.full));
    if (unconfirmed.length > 0) this.confirmed.set(path, remembered);
  }

  private unconfirmed(path: string, requested: string[]): string[] {
    const known = this.confirmed.get(path) ?? [];
    return requested.filter((access) => !known.includes(access));
  }

  private require<File>(all: Found<File>[], name: string, kind: string): Found<File> {
    const file = named(all, name);
    if (file) return file;
    const known = all.length > 0 ? `; there are ${listed(all.map((other) => other.name))}` : '';
    throw new MusterError('not-found', `There is no ${kind} file named ${name}${known}.`);
  }

  /** Files are read from the workspace's own folder, and never from a worktree, where an agent could have changed them. */
  private async folders(cwd: string): Promise<{ workspace: string; own: string[] }> {
    const { workspaces, env } = this.deps;
    const workspace = (await workspaces.admit(cwd)).workspace.path;
    return { workspace, own: [join(workspace, '.muster'), configHome(await env())] };
  }

  private async agentFiles(cwd: string): Promise<Found<AgentFile>[]> {
    const { workspace, own } = await this.folders(cwd);
    const [providers, env] = [this.deps.providers.all, await this.deps.env()];
    const places = [
      ...own.map((folder) => ({ folder: join(folder, 'agents'), owner: undefined })),
      ...providers.flatMap(
        (owner) => owner.agentFiles?.folders(workspace, env).map((folder) => ({ folder, owner })) ?? [],
      ),
    ];
    const all = places.map(async ({ folder, owner }) => {
      const paths = await filesIn(folder, /\.md$/i, owner !== undefined);
      const files = await Promise.all(paths.map((path) => toFound(path, readAgentFile(path, providers, owner))));
      // A provider loads any file that describes an agent, whatever the file is called.
      const isAgent = ({ path, read }: Found<AgentFile>): boolean =>
        !HIDDEN_OR_README.test(relative(folder, path)) || ('description' in read && read.description !== undefined);
      return files.filter(isAgent);
    });
    return withoutShadowed((await Promise.all(all)).flat());
  }

  private async teamFiles(cwd: string, agents: Found<AgentFile>[]): Promise<Found<TeamFile>[]> {
    const { own } = await this.folders(cwd);
    const paths = (await Promise.all(own.map((folder) => filesIn(join(folder, 'teams'), /\.ya?ml$/i)))).flat();
    const read = (path: string): Promise<TeamFile> =>
      readTeamFile(path, this.deps.providers.all, (name) => named(agents, name)?.read);
    return withoutShadowed(await Promise.all(paths.map((path) => toFound(path, read(path)))));
  }
}
