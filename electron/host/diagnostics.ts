// A report to attach to a bug. It includes only fields that are known to be safe to share, instead of redacting the rest.
import { readFile, stat } from 'node:fs/promises';
import { arch, availableParallelism, release, totalmem } from 'node:os';
import { getDiagnostics } from '../../shared/contract/host/commands';
import type { Agents } from '../agents/agents';
import type { Dispatcher } from '../core/dispatcher';
import type { PreferenceStore } from '../core/preferences';
import { logPath } from '../platform/log';
import type { InstalledClis } from '../providers/installed';
import type { Registry } from '../providers/registry';
import { databasePath, type Store } from '../store/store';
import type { Workspaces } from '../workspaces/workspaces';

const LOG_LINES = 1000;

interface Deps {
  commands: Dispatcher;
  home: string;
  version: string;
  store: Store;
  preferences: PreferenceStore;
  providers: Registry;
  installed: InstalledClis;
  workspaces: Workspaces;
  agents: Agents;
}

/** An error's message can quote anything, and an agent's name is made from its task. So only times, error types and source locations are kept. */
function redactLogLine(line: string): string | undefined {
  const location = /^\s+at (?:.* \()?\S*?(node:[\w/]+|[\w-]+\.[cm]?[jt]s)(:\d+:\d+)\)?$/.exec(line);
  if (location) return `  at ${location[1]}${location[2]}`;
  const time = /^\d{4}-\d\d-\d\dT[\d:.]+Z/.exec(line)?.[0];
  const what = / (Uncaught|Skipped|Could not \w+|[a-z]+\.\w+ failed|Muster cannot write|The database)/.exec(
    line.slice(0, 60),
  )?.[1];
  const kind = /: ([A-Z]\w{0,30}Error|Error)\b/.exec(line)?.[1];
  const code = /\b(E[A-Z]{3,8}|ERR_[A-Z_]{1,40}):/.exec(line)?.[1];
  return time && [time, what, kind, code].filter(Boolean).join(' ');
}

async function logOf(home: string, name: string): Promise<string[]> {
  const path = logPath(home, name);
  const texts = await Promise.all([`${path}.old`, path].map((file) => readFile(file, 'utf8').catch(() => '')));
  return texts
    .join('')
    .split('\n')
    .flatMap((line) => redactLogLine(line) ?? [])
    .slice(-LOG_LINES);
}

async function report(deps: Deps): Promise<Record<string, unknown>> {
  const { home, version, store, preferences, providers, installed, workspaces, agents } = deps;
  const { electron, node, sqlite } = process.versions;
  const isOwn = (id: string): boolean => preferences.current.acpAgents.some((agent) => agent.id === id);
  const providerName = (id: string): string => (isOwn(id) ? 'acp' : id);
  const probed = providers.all.map(async (provider) => {
    const { state, version: its } = await installed.probe(provider);
    return { id: providerName(provider.info.id), state, version: its };
  });
  return {
    at: Date.now(),
    versions: { muster: version, electron, node, sqlite },
    system: {
      platform: process.platform,
      release: release(),
      arch: arch(),
      cores: availableParallelism(),
      memory: totalmem(),
    },
    host: {
      uptime: process.uptime(),
      memory: process.memoryUsage.rss(),
      databaseBytes: (await stat(databasePath(home))).size,
    },
    preferences: Object.fromEntries(
      Object.entries(preferences.current).filter(([, value]) => /number|boolean/.test(typeof value)),
    ),
    providers: await Promise.all(probed),
    workspaces: workspaces
      .list()
      .map(({ trusted, branch, problem, policy }) => ({ trusted, isGit: !!branch, hasProblem: !!problem, policy })),
    agents: agents
      .list()
      .map(({ id, provider, view, status, mode, since, queued, requests, lastTurn, problem, git, unavailable }) => ({
        id,
        provider: providerName(provider),
        view,
        status,
        mode,
        since,
        queued,
        problem: problem?.code,
        requests: requests.map(({ kind }) => kind),
        lastTurn: lastTurn?.failure?.kind ?? lastTurn?.outcome,
        hasWorktree: git?.worktree !== undefined,
        unavailable: unavailable.length,
        rows: store.transcripts.lastSeq(id),
      })),
    logs: { host: await logOf(home, 'host'), keeper: await logOf(home, 'keeper') },
  };
}

export function registerDiagnostics(deps: Deps): void {
  deps.commands.handle(getDiagnostics, () => report(deps));
}
