// Decides which of a project's settings are the user's, and tells the user when an agent's own are left out.
import { lstatSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import { gitDirOf } from '../../git/worktree';
import { namesIn } from '../../platform/file-tail';
import { isInside, realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import type { CliNeeds } from '../../sandbox/cli-needs';
import { outsideGit } from '../../sandbox/git/outside-git';
import type { UsersProject } from '../../sandbox/users-project';
import { afterMove } from './moved-checkout';
import { usedOutside } from './used-outside';

const MAX_COMPARED_FILES = 500;
const MAX_COMPARED_BYTES = 1_000_000;

/** The folders of an agent in place, and the real paths of the settings that they had before it. */
const beforeSchema = z.object({ folders: z.array(z.string()), paths: z.array(z.string()) });

/** Whether the agent's folder has something at or under `top` that the user's lacks or has otherwise. */
function differs(project: UsersProject, top: string): boolean {
  const paths = [top];
  for (const path of paths) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const users = project.usersPath(path);
    if (stats?.isDirectory()) {
      const names = namesIn(path).filter((name) => name !== 'node_modules');
      paths.push(...names.slice(0, Math.max(0, MAX_COMPARED_FILES - paths.length)).map((name) => join(path, name)));
    } else if (stats) {
      // In place, a skill or a document that the user has linked into their settings is loaded, without its hooks.
      if (path === users && /\/skills(\/[^/]+)?$|\.md$/.test(path) && project.isUsers(dirname(path))) continue;
      const isComparable = stats.isFile() && stats.size <= MAX_COMPARED_BYTES && path !== users;
      if (!project.isUsers(users) || (isComparable && !project.read(users)?.equals(readFileSync(path)))) return true;
    }
  }
  return false;
}

export class ProjectSettings {
  private readonly agents: Agents;
  private readonly before: Slice<z.infer<typeof beforeSchema>>;
  private readonly told: Slice<string[]>;

  constructor(agents: Agents) {
    this.agents = agents;
    this.before = agents.slice('sandbox-settings-before', beforeSchema, { onArchive: 'drop' });
    this.told = agents.slice('sandbox-settings-told', z.array(z.string()), { onArchive: 'drop' });
  }

  /** Call it before each launch in place. What exists then is read-only to the agent. */
  hold(agent: AgentHandle, folders: string[]): void {
    if (!this.before.get(agent))
      agent.commit(() => this.before.set(agent, { folders, paths: usedOutside(folders).map(realPathOf) }));
  }

  release(agent: AgentHandle): void {
    if (this.before.get(agent)) agent.commit(() => this.before.set(agent, undefined));
  }

  followMove(from: string, to: string): void {
    for (const agent of this.agents.all()) {
      const { folders = [], paths = [] } = this.before.get(agent) ?? {};
      if (!folders[0]) continue;
      const moved = afterMove(folders[0], from, to);
      agent.commit(() => this.before.set(agent, { folders: folders.map(moved), paths: paths.map(moved) }));
    }
  }

  /** What has appeared in a checkout under a sandboxed agent in place. Only the user can stage it, which makes it theirs. */
  async addedIn(root: string, env: Environment): Promise<string[]> {
    const added = this.agents
      .all()
      .flatMap((agent) => this.before.get(agent) ?? [])
      .flatMap(({ folders, paths }) => usedOutside(folders).filter((path) => !paths.includes(realPathOf(path))))
      .filter((path) => isInside(root, path));
    const place = { root, gitDir: gitDirOf(root), env };
    const isStaged = async (path: string): Promise<boolean> =>
      realPathOf(path) === path && !!(await outsideGit(place, ['ls-files', '--', `:(literal)${path}`]).catch(() => ''));
    const staged = await Promise.all(added.map(isStaged));
    return added.filter((_, index) => !staged[index]);
  }

  noteLeftOut(agent: AgentHandle, project: UsersProject, cli: CliNeeds): void {
    const isInPlace = project.root === project.usersRoot;
    const names = [...cli.projectSettings, ...(isInPlace ? [] : (cli.projectInstructions ?? []))];
    const paths = project.folders
      .flatMap((folder) => names.map((name) => join(folder, name)))
      .filter((path) => differs(project, path))
      .map((path) => relative(project.root, path));
    const told = this.told.get(agent) ?? [];
    if (paths.every((path) => told.includes(path))) return;
    this.told.set(agent, paths);
    const instead = isInPlace
      ? 'They count once you have staged them with git.'
      : 'It takes those of your own checkout.';
    agent.note(
      `${agent.provider.info.label} does not load settings that a sandboxed agent can have written: ${listed(paths)}. ${instead}`,
    );
  }
}
