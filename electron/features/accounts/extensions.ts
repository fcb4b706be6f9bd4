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
import type { Accounts } from './accounts';

const COMMAND_TIMEOUT_MS = 45_000;
const SKILL_FILE = 'SKILL.md';
const MAX_SKILL_BYTES = 1_000_000;

interface Surroundings {
  home: string;
  accounts: Accounts;
  installed: InstalledClis;
  registry: Registry;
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

/** A provider's skills and MCP servers. They change only when the user asks for that very change. */
export class ProviderExtensions {
  private readonly around: Surroundings;
  /** Two edits of one file would lose one, and two first runs of a CLI can clash over its database. */
  private readonly inTurn = serialByKey();

  constructor(around: Surroundings) {
    this.around = around;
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
      throw new MusterError('name-taken', `${path} is there already; remove that skill first.`);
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
    const keptAt = join(privateFolder(join(this.around.home, 'removed-skills')), `${name}-${Date.now()}`);
    await cp(skill.path, keptAt, { recursive: true });
    await rm(skill.path, { recursive: true });
    return keptAt;
  }

  servers(target: Target): Promise<McpServer[]> {
    return this.inTurn(target.provider, () => this.listServers(target));
  }

  async addServer({ name, scope, server, ...target }: CommandParams<'mcp.add'>): Promise<void> {
    const url = server.length === 1 && /^https?:/i.test(server[0] ?? '') ? URL.parse(server[0] ?? '') : server;
    if (!url) throw new MusterError('invalid', `${server[0]} is no address.`);
    await this.inTurn(target.provider, async () => {
      if (await this.hasServer(target, name, scope))
        throw new MusterError('name-taken', `There is a ${scope} MCP server named ${name} already; remove it first.`);
      await this.of(target).addServer(await this.installation(target, scope), name, scope, url);
    });
  }

  removeServer({ name, scope, ...target }: CommandParams<'mcp.remove'>): Promise<void> {
    return this.inTurn(target.provider, async () => {
      if (!(await this.hasServer(target, name, scope)))
        throw new MusterError('not-found', `There is no ${scope} MCP server named ${name}.`);
      await this.of(target).removeServer(await this.installation(target, scope), name, scope);
    });
  }

  private async listServers(target: Target): Promise<McpServer[]> {
    return this.of(target).servers(await this.installation(target));
  }

  /** In a project, a server of its own can hide the user's of the same name. */
  private async hasServer(target: Target, name: string, scope: ExtensionScope): Promise<boolean> {
    const all = await this.listServers({ ...target, cwd: scope === 'project' ? target.cwd : undefined });
    return all.some((server) => server.name === name && server.scope === scope);
  }

  private of({ provider }: Target): Extensions {
    const { info, extensions } = this.around.registry.find(provider);
    if (!extensions)
      throw new MusterError('unsupported', `Muster does not know where ${info.label} keeps skills or MCP servers.`);
    return extensions;
  }

  private async projectOf({ cwd }: Target, scope?: ExtensionScope): Promise<string | undefined> {
    if (!cwd && scope === 'project') throw new MusterError('invalid', 'The project scope needs a workspace.');
    return cwd && (await this.around.workspaces.admit(cwd)).workspace.path;
  }

  private async skillFolders(target: Target, scope: ExtensionScope): Promise<string[]> {
    const { accounts, registry } = this.around;
    const folders = this.of(target).skillFolders(
      await accounts.filesEnv(registry.find(target.provider), target.account),
    );
    const project = await this.projectOf(target, scope);
    return folders[scope].map((folder) => resolve(project ?? '/', folder));
  }

  private async installation(target: Target, scope?: ExtensionScope): Promise<Installation> {
    const { accounts, registry, installed } = this.around;
    const provider = registry.find(target.provider);
    const { probe } = await installed.forLaunch(provider);
    const [env, project] = [await accounts.filesEnv(provider, target.account), await this.projectOf(target, scope)];
    const run: Installation['run'] = async (args, { env: more, inHomeFolder, mayFail } = {}) => {
      const cwd = (!inHomeFolder && project) || (env.HOME ?? homedir());
      const { code, stdout, stderr, timedOut } = await capture(probe.path, args, {
        env: { ...env, ...more },
        cwd,
        timeoutMs: COMMAND_TIMEOUT_MS,
      });
      if (code === 0 || (mayFail && !timedOut)) return stdout;
      const said = stripVTControlCharacters(stderr || stdout).replace(/^WARNING.*\n/gm, '');
      throw new MusterError(
        'script-failed',
        `${provider.info.label} ${timedOut ? 'did not answer.' : `says: ${excerpt(said, 400)}`}`,
      );
    };
    return { env, project, run };
  }
}
