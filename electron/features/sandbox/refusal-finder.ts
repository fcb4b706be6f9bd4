import { rmSync } from 'node:fs';
import { z } from 'zod';
import type { RowBody } from '../../../shared/contract/agents/transcript';
import type { Refusal } from '../../../shared/contract/sandbox/schemas';
import { accessText } from '../../../shared/format/sandbox-wording';
import { excerpt, listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import { linesFrom, sizeOf, watchFile } from '../../platform/file-tail';
import { parseJson } from '../../platform/lines';
import type { Log } from '../../platform/log';
import type { Environment } from '../../platform/spawn';
import { type SandboxFolder, sandboxFolder } from '../../sandbox/folder';
import { isLoopback } from '../../sandbox/plan';
import type { NetworkPolicy, Policy, SandboxEvent, SharedPort } from '../../sandbox/policy';
import { type Rules, refusalsIn, refusalsOfFiles } from '../../sandbox/refusals';
import type { Sandbox } from '../../sandbox/sandbox';
import { readHost } from '../../workspaces/sandbox-key';
import { matchesHost } from './allowance-store';
import { shownRefusal } from './allowance-targets';
import type { ClosedPaths } from './closed-paths';
import { readSandboxFile } from './live-network';
import { isSandboxed, type RefusalLog } from './refusal-log';

const MAX_EVENT_BYTES = 20_000;
const MAX_NOTE_CHARS = 1000;
const HOOK_REPORT = /^Your \S+ hook /;
/** These say where things are, and hold no secret. */
const PLACES = /^(HOME|SSH_AUTH_SOCK|DOCKER_HOST|GIT_CONFIG_GLOBAL|XDG_\w+|\w+_(HOME|DIR)|OPENCODE_CONFIG)$/;

/** What a later host needs to know of a launch in order to judge its refusals. */
const launchSchema = z.object({
  env: z.record(z.string(), z.string()),
  /** What its CLI may use and its commands may not. */
  hidden: z.array(z.string()),
  readOnly: z.array(z.string()),
  /** How much of its events file has been read. */
  offset: z.number(),
});
type Launch = z.infer<typeof launchSchema>;

interface Deps {
  home: string;
  agents: Agents;
  refusals: RefusalLog;
  log: Log;
  closedPaths(env: Environment): ClosedPaths;
}

/** The name comes from the agent, so one that is not a plain name is left out. */
function refusedHost({ host, port }: Extract<SandboxEvent, { type: 'host-refused' }>): Refusal[] {
  const name = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  if (port < 1 || port > 65_535) return [];
  if (isLoopback(name)) return [{ kind: 'port', target: `${port}` }];
  const target = readHost([80, 443].includes(port) ? name : `${name}:${port}`);
  return target && !target.includes('*') && !isLoopback(target.replace(/:\d+$/, '')) ? [{ kind: 'host', target }] : [];
}

function notesFor(event: SandboxEvent): string[] {
  if (event.type === 'git-refused') return [excerpt(event.message, MAX_NOTE_CHARS)];
  if (event.type !== 'port-moved') return [];
  return [`Port ${event.port} is taken on this machine, so the agent's server is at http://localhost:${event.to}`];
}

/** The runner reports no host that the CLI calls by itself, so one of those counts where a tool names its address. */
const quietHostsIn = (text: string, { quietHosts, hosts }: NetworkPolicy): Refusal[] =>
  quietHosts
    .filter((host) => text.includes(`://${host}`))
    .filter((host) => !hosts.some((allowed) => matchesHost(allowed, host)))
    .map((target) => ({ kind: 'host', target }));

/** Finds an agent's refusals: hosts in its sandbox's events, and the rest in the results of its tools. */
export class RefusalFinder {
  private readonly deps: Deps;
  private readonly launches: Slice<Launch>;
  private readonly watches = new Map<string, (() => void)[]>();
  private readonly servers = new Map<string, SharedPort[]>();

  constructor(deps: Deps) {
    this.deps = deps;
    this.launches = deps.agents.slice('sandbox-launch', launchSchema, { isLazy: true, onArchive: 'drop' });
  }

  /** Its events file has just been emptied. */
  onLaunch(agent: AgentHandle, { commandLimits: { hidden, readOnly } }: Sandbox, given: Environment): void {
    const env = Object.fromEntries(Object.entries(given).filter(([name]) => PLACES.test(name)));
    rmSync(this.folderOf(agent).servers, { force: true });
    this.launches.set(agent, { env, hidden, readOnly, offset: 0 });
    this.follow(agent);
  }

  /** Reads what has happened, and watches for more while the agent runs. */
  follow(agent: AgentHandle): void {
    this.stopFollowing(agent.record.id);
    if (!isSandboxed(agent) || !this.launches.get(agent)) return;
    const { events, servers } = this.folderOf(agent);
    const readEvents = (): void => this.safely(agent, () => this.readEvents(agent));
    const readServers = (): void => {
      this.servers.set(agent.record.id, readSandboxFile(servers) ?? []);
      agent.announce();
    };
    this.watches.set(agent.record.id, [watchFile(events, readEvents), watchFile(servers, readServers)]);
    readEvents();
    readServers();
  }

  stopFollowing(agentId: string): void {
    for (const stop of this.watches.get(agentId) ?? []) stop();
    this.watches.delete(agentId);
    this.servers.delete(agentId);
  }

  close(): void {
    for (const id of [...this.watches.keys()]) this.stopFollowing(id);
  }

  /** `failure` has what a CLI printed as it crashed, which a refusal may have made it do. */
  onStopped(agent: AgentHandle, failure = ''): void {
    this.find(agent, (rules, env) => refusalsIn(`\n${failure}`, agent.record.cwd, rules, env));
    this.stopFollowing(agent.record.id);
    this.launches.set(agent, undefined);
  }

  serversOf({ record }: AgentHandle): SharedPort[] {
    return this.servers.get(record.id) ?? [];
  }

  onRow(agent: AgentHandle, row: RowBody, output = ''): void {
    const { cwd } = agent.record;
    // A hook that the sandbox has made fail is quoted in a note, or in the failure of its turn.
    const said = (row.kind === 'turn' && row.failure?.message) || (row.kind === 'note' && !row.refusal && row.text);
    if (said && HOOK_REPORT.test(said)) this.find(agent, (rules, env) => refusalsIn(`\n${said}`, cwd, rules, env));
    if (row.kind !== 'tool' || row.state === 'active' || row.job || !isSandboxed(agent)) return;
    const { tool, state, title, files = [title] } = row;
    this.find(agent, (rules, env) => {
      if (tool === 'edit') return state === 'error' ? refusalsOfFiles('write', files, cwd, rules, env) : [];
      // What a tool has read may quote any error.
      if (tool !== 'run' && state !== 'error') return [];
      const named = tool === 'read' ? refusalsOfFiles('read', [title], cwd, rules, env) : [];
      const hosts = quietHostsIn(state === 'error' ? `${title}\n${output}` : title, rules.network);
      return [...named, ...hosts, ...refusalsIn(`${title.replace(/\s*\n\s*/g, '; ')}\n${output}`, cwd, rules, env)];
    });
  }

  /** For a CLI that has ended while it started, having printed `output`. */
  explainFailedLaunch(agent: AgentHandle, output: string): string | undefined {
    if (!isSandboxed(agent) || !this.launches.get(agent)) return undefined;
    this.find(agent, (rules, env) => refusalsIn(`\n${output}`, agent.record.cwd, rules, env));
    const refused = this.deps.refusals.ofThisLaunch(agent);
    return refused.length > 0 ? `Its sandbox refused ${listed(refused.map(accessText), 3)}.` : undefined;
  }

  private find(agent: AgentHandle, judge: (rules: Rules, env: Environment) => Refusal[]): void {
    this.safely(agent, () => {
      this.readEvents(agent);
      const launch = this.launches.get(agent);
      const rules = launch && this.rulesOf(agent, launch);
      if (rules) this.add(agent, judge(rules, launch.env), launch);
    });
  }

  private rulesOf(agent: AgentHandle, { hidden, readOnly }: Launch): Rules | undefined {
    const folder = this.folderOf(agent);
    const files = readSandboxFile<Policy>(folder.policy)?.files;
    const network = readSandboxFile<NetworkPolicy>(folder.network);
    if (!files || !network) return undefined;
    // Its own servers listen outside too. A connection that fails there came before the server was up.
    const own = (readSandboxFile<SharedPort[]>(folder.servers) ?? []).map(({ port }) => port);
    const shown = (paths: string[]): string[] => paths.filter((path) => !hidden.includes(path));
    return {
      files: {
        ...files,
        hidden: [...files.hidden, ...hidden],
        readable: shown(files.readable),
        writable: shown(files.writable),
        readOnly: [...files.readOnly, ...readOnly],
      },
      network: { ...network, ports: network.ports === 'all' ? 'all' : [...network.ports, ...own] },
    };
  }

  private readEvents(agent: AgentHandle): void {
    const launch = this.launches.get(agent);
    const { events } = this.folderOf(agent);
    if (!launch || (sizeOf(events) ?? 0) <= launch.offset) return;
    const lines = [...linesFrom(events, launch.offset, MAX_EVENT_BYTES)];
    const all = lines.flatMap(({ text = '' }) => (parseJson(text) as SandboxEvent | undefined) ?? []);
    this.launches.set(agent, { ...launch, offset: lines.at(-1)?.end ?? launch.offset });
    const hosts = all.flatMap((event) => (event.type === 'host-refused' ? refusedHost(event) : []));
    this.add(agent, hosts, launch);
    for (const note of all.flatMap(notesFor)) if (this.deps.refusals.takeRow(agent)) agent.note(note);
  }

  private add(agent: AgentHandle, found: Refusal[], { env }: Launch): void {
    const { refusals, closedPaths } = this.deps;
    let closed: ClosedPaths | undefined;
    for (const refusal of found) {
      if (refusals.has(agent, refusal)) continue;
      closed ??= closedPaths(env);
      refusals.add(agent, shownRefusal(refusal, closed));
    }
  }

  /** A fault in here must not take back the agent's own row. */
  private safely(agent: AgentHandle, change: () => void): void {
    try {
      agent.commit(change);
    } catch (error) {
      this.deps.log(`Could not read the refusals of ${agent.record.name}`, error);
    }
  }

  private folderOf({ record }: AgentHandle): SandboxFolder {
    return sandboxFolder(this.deps.home, record.id);
  }
}
