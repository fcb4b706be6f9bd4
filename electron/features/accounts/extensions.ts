import { cp, mkdir, realpath, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { type ExtensionScope, SCOPES } from '../../../shared/contract/accounts/constants';
import type { Target } from '../../../shared/contract/accounts/extension-commands';
import type { McpServer, Skill } from '../../../shared/contract/accounts/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { namesIn, sizeOf } from '../../platform/file-tail';
import { readFrontMatter } from '../../platform/front-matter';
import { privateFolder } from '../../platform/paths';
import { isInside } from '../../platform/real-paths';
import { serialByKey } from '../../platform/serial';
import { capture } from '../../platform/spawn';
import type { InstalledClis } from '../../providers/installed';
import type { Extensions, Installation } from '../../providers/provider';
import type { Registry } from '../../providers/registry';
import { usableFolder } from '../../workspaces/folder';
import type { Workspaces } from '../../workspaces/workspaces';
import type { AccountEnvironments } from './environments';

const COMMAND_TIMEOUT_MS = 45_000;
const SKILL_FILE = 'SKILL.md';
const MAX_SKILL_BYTES = 1_000_000;

interface ExtensionsDeps {
  home: string;
  accountEnvironments: AccountEnvironments;
  installed: InstalledClis;
  providers: Registry;
  workspaces: Workspaces;
}

async function readSkill(folder: string, scope: ExtensionScope): Promise<Skill> {
  const path = join(folder, SKILL_FILE);
  const skill = { name: basename(folder), scope, path: folder };
  try {
    const size = sizeOf(path);
    if (size === undefined || size > MAX_SKILL_BYTES)
      return { ...skill, problem: `${folder} has no ${SKILL_FILE} of at most 1 MB.` };
    const { description } = (await readFrontMatter(path)).fields;
    if (typeof description !== 'string' || !description.trim())
      return { ...skill, problem: `${path} has no description.` };
    return { ...skill, description: excerpt(description) };
  } catch (error) {
    return { ...skill, problem: (error as Error).message };
  }
}

/** A provider's skills and MCP servers. Muster changes one only when the user asks it to. */
export class ProviderExtensions {
  private readonly deps: ExtensionsDeps;
  /** By provider. Concurrent edits of a file lose changes, and two first runs of a CLI can clash over its database. */
  private readonly withLock = serialByKey();

  constructor(deps: ExtensionsDeps) {
    this.deps = deps;
  }

  async skills(target: Target): Promise<Skill[]> {
    const scopes = target.cwd ? SCOPES : (['user'] as const);
    const all = scopes.map(async (scope) => {
      const folders = (await this.skillFolders(target, scope)).flatMap((folder) =>
        namesIn(folder).flatMap((name) =>
          name.startsWith('.') || namesIn(join(folder, name)).length === 0 ? [] : join(folder, name),
        ),
      );
      return Promise.all(folders.map((folder) => readSkill(folder, scope)));
    });
    return (await Promise.all(all)).flat();
  }

  async install({ from, scope, ...target }: CommandParams<'skill.install'>): Promise<Skill> {
    const source = await usableFolder(basename(from) === SKILL_FILE ? dirname(from) : from);
    const { name, problem } = await readSkill(source, scope);
    if (problem) throw new MusterError('invalid', problem);
    const [folder = ''] = await this.skillFolders(target, scope);
    const path = join(folder, name);
    if (await stat(path).catch(() => false))
      throw new MusterError('name-taken', `${path} already exists; remove that skill first.`);
    if (isInside(source, await realpath(folder).catch(() => folder)))
      throw new MusterError('invalid', `${source} cannot be copied into itself.`);
    await mkdir(folder, { recursive: true });
    await cp(source, path, { recursive: true, verbatimSymlinks: true, filter: (each) => basename(each) !== '.git' });
    return readSkill(path, scope);
  }

  /** Muster did not write the skill, so it keeps a copy. */
  async removeSkill({ name, scope, ...target }: CommandParams<'skill.remove'>): Promise<string> {
    const skill = (await this.skills(target)).find((each) => each.name === name && each.scope === scope);
    if (!skill) throw new MusterError('not-found', `There is no ${scope} skill named ${name}.`);
    const keptAt = join(privateFolder(join(this.deps.home, 'removed-skills')), `${name}-${Date.now()}`);
    await cp(skill.path, keptAt, { recursive: true });
    await rm(skill.path, { recursive: true });
    return keptAt;
  }

  servers(target: Target): Promise<McpServer[]> {
    return this.withLock(target.provider, () => this.listServers(target));
  }

  async addServer({ name, scope, server, ...target }: CommandParams<'mcp.add'>): Promise<void> {
    const url = server.length === 1 && /^https?:/i.test(server[0] ?? '') ? URL.parse(server[0] ?? '') : server;
    if (!url) throw new MusterError('invalid', `${server[0]} is not a valid URL.`);
    await this.withLock(target.provider, async () => {
      if (await this.hasServer(target, name, scope))
        throw new MusterError('name-taken', `A ${scope} MCP server named ${name} already exists; remove it first.`);
      await this.extensionsOf(target).addServer(await this.installation(target, scope), name, scope, url);
    });
  }

  removeServer({ name, scope, ...target }: CommandParams<'mcp.remove'>): Promise<void> {
    return this.withLock(target.provider, async () => {
      if (!(await this.hasServer(target, name, scope)))
        throw new MusterError('not-found', `There is no ${scope} MCP server named ${name}.`);
      await this.extensionsOf(target).removeServer(await this.installation(target, scope), name, scope);
    });
  }

  private async listServers(target: Target): Promise<McpServer[]> {
    return this.extensionsOf(target).servers(await this.installation(target));
  }

  /** A project's server can hide the user's server of the same name, so the user's are listed outside the project. */
  private async hasServer(target: Target, name: string, scope: ExtensionScope): Promise<boolean> {
    const all = await this.listServers({ ...target, cwd: scope === 'project' ? target.cwd : undefined });
    return all.some((server) => server.name === name && server.scope === scope);
  }

  private extensionsOf({ provider }: Target): Extensions {
    const { info, extensions } = this.deps.providers.find(provider);
    if (!extensions)
      throw new MusterError('unsupported', `Muster does not know where ${info.label} keeps skills or MCP servers.`);
    return extensions;
  }

  private async projectOf({ cwd }: Target, scope?: ExtensionScope): Promise<string | undefined> {
    if (!cwd && scope === 'project') throw new MusterError('invalid', 'The project scope needs a workspace.');
    return cwd && (await this.deps.workspaces.admit(cwd)).workspace.path;
  }

  private async skillFolders(target: Target, scope: ExtensionScope): Promise<string[]> {
    const { accountEnvironments, providers } = this.deps;
    const folders = this.extensionsOf(target).skillFolders(
      await accountEnvironments.forFiles(providers.find(target.provider), target.account),
    );
    const project = await this.projectOf(target, scope);
    return folders[scope].map((folder) => resolve(project ?? '/', folder));
  }

  private async installation(target: Target, scope?: ExtensionScope): Promise<Installation> {
    const { accountEnvironments, providers, installed } = this.deps;
    const provider = providers.find(target.provider);
    const { probe } = await installed.forLaunch(provider);
    const [env, project] = [
      await accountEnvironments.forFiles(provider, target.account),
      await this.projectOf(target, scope),
    ];
    const run: Installation['run'] = async (args, { env: extraEnv, inHomeFolder, mayFail } = {}) => {
      const cwd = (!inHomeFolder && project) || (env.HOME ?? homedir());
      const { code, stdout, stderr, timedOut } = await capture(probe.path, args, {
        env: { ...env, ...extraEnv },
        cwd,
        timeoutMs: COMMAND_TIMEOUT_MS,
      });
      if (code === 0 || (mayFail && !timedOut)) return stdout;
      const output = stripVTControlCharacters(stderr || stdout).replace(/^WARNING.*\n/gm, '');
      throw new MusterError(
        'script-failed',
        `${provider.info.label} ${timedOut ? 'did not answer.' : `says: ${excerpt(output, 400)}`}`,
      );
    };
    return { env, project, run };
  }
}
