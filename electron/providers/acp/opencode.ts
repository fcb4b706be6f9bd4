import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { neverAsks } from '../../../shared/contract/agents/constants';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { reservePort } from '../../platform/ports';
import { rootPids } from '../../platform/processes';
import { newSecret } from '../../platform/secrets';
import { serial } from '../../platform/serial';
import { type Captured, capture, type Environment } from '../../platform/spawn';
import { hasTokens, NO_TOKENS, tokensBeyond } from '../../store/charges';
import { takeFlags } from '../kit/cli';
import { lookUp } from '../kit/look-up';
import { isAllowedByMode } from '../kit/mode-grants';
import type { Answer, LaunchSpec } from '../provider';
import type { Companion } from './companion';
import type { Context, LaunchMemory, Totals } from './memory';
import {
  type ApiAddress,
  messagesSchema,
  OpenCodeApi,
  permissionsSchema,
  sessionSchema,
  statusesSchema,
} from './opencode-api';
import type { RpcMessage } from './protocol';
import { describeCall } from './tools';

const ADDRESS_FILE = 'opencode-api.json';
const LIST_TIMEOUT_MS = 60_000;
const LIST_ATTEMPTS = 10;
const LISTEN_AGAIN_MS = 1000;
/** The ACP kind of a call, by the permission that it needs. */
const KINDS: Record<string, string> = { bash: 'execute', edit: 'edit', webfetch: 'fetch' };
const STOP_REASONS: Record<string, string> = {
  MessageAbortedError: 'cancelled',
  MessageOutputLengthError: 'max_tokens',
  ContentFilterError: 'refusal',
};

type Session = z.output<typeof sessionSchema>;

const totalsOf = ({ cost, tokens: { input, output, reasoning, cache } }: Session): Totals => ({
  input: input + cache.read + cache.write,
  output: output + reasoning,
  cacheRead: cache.read,
  cacheWrite: cache.write,
  costUsd: cost,
});

const loadRules = (): Promise<typeof import('./opencode-permissions')> => import('./opencode-permissions');

/** OpenCodes that start together race to create or migrate their database, and the losers exit. */
async function listAgents(path: string, env: Environment, cwd: string): Promise<Captured> {
  for (let attempt = 1; ; attempt++) {
    const listed = await capture(path, ['agent', 'list'], { env, cwd, timeoutMs: LIST_TIMEOUT_MS });
    const hasLostRace = listed.code !== 0 && /database is locked|Failed query/.test(listed.stderr);
    if (!hasLostRace || attempt === LIST_ATTEMPTS) return listed;
  }
}

/**
 * Over ACP, OpenCode reports only the tokens of a turn's last request, and drops a subagent's permission requests, which
 * then wait for ever. Its HTTP API has both. A plugin would too, but OpenCode loads none until it has reached npm.
 */
export class OpenCode implements Companion {
  private readonly context: Context;
  private readonly closing = new AbortController();
  private cachedApi: OpenCodeApi | undefined;
  /** Readings are taken one at a time, so that an older one never follows a newer one. */
  private readonly inOrder = serial();

  constructor(context: Context) {
    this.context = context;
  }

  private get memory(): LaunchMemory {
    return this.context.memory.launch;
  }

  private get api(): OpenCodeApi {
    const { runtime } = this.context;
    const path = runtime.pathOf(ADDRESS_FILE);
    this.cachedApi ??= new OpenCodeApi(
      JSON.parse(readFileSync(path, 'utf8')) as ApiAddress,
      () => rootPids(runtime.tree),
      this.closing.signal,
    );
    return this.cachedApi;
  }

  async prepare(spec: LaunchSpec): Promise<{ args: string[]; env: Environment }> {
    const { settings, runtime } = this.context;
    const { env } = spec;
    const variables = await this.variablesFor(spec);
    const ownPort = Number(takeFlags(settings.args, ['--port']).taken[0]?.[1]);
    const port = ownPort || (await reservePort(this.closing.signal));
    // Without a password, any program on this machine could use the API.
    const password = newSecret();
    const address: ApiAddress = { port, auth: `${env.OPENCODE_SERVER_USERNAME ?? 'opencode'}:${password}` };
    runtime.writeFile(ADDRESS_FILE, JSON.stringify(address));
    this.memory.hasCompanion = true;
    return {
      args: ['--hostname', '127.0.0.1', ...(ownPort ? [] : ['--port', `${port}`])],
      env: { ...variables, OPENCODE_SERVER_PASSWORD: password },
    };
  }

  async attach(): Promise<void> {
    if (!this.memory.isReady) await this.checkRules();
    if (!this.memory.countedBySession) {
      const sessions = await this.sessionTree(this.context.session?.id ?? '');
      this.memory.countedBySession = Object.fromEntries(sessions.map((session) => [session.id, totalsOf(session)]));
    }
    await this.listen();
  }

  count(): Promise<void> {
    return this.inOrder(async () => {
      const sessions = await this.sessionTree(this.context.session?.id ?? '');
      if (!this.memory.countedBySession || !this.context.isTurnOpen) return;
      this.context.atomically(() => {
        for (const session of sessions) this.countSession(session);
      });
    });
  }

  async recoverReply(since: number): Promise<RpcMessage | 'working'> {
    const id = this.context.session?.id ?? '';
    const status = (await this.api.call('/session/status', statusesSchema))[id]?.type ?? 'idle';
    if (status !== 'idle') return 'working';
    const { role, time, error } =
      (await this.api.call(`/session/${id}/message?limit=1`, messagesSchema))[0]?.info ?? {};
    if (role !== 'assistant' || !time?.completed || time.completed < since) return {};
    const stopReason = error ? lookUp(STOP_REASONS, error.name) : 'end_turn';
    return stopReason ? { result: { stopReason } } : { error: { message: error?.data.message ?? `${error?.name}` } };
  }

  wouldLiftDeny(kind: string | undefined): boolean {
    // The plan agent denies most edits. A change to plan mode starts a new process, which has forgotten such answers.
    return Object.entries(this.memory.partlyDenied ?? {}).some(
      ([agent, permissions]) =>
        (agent !== 'plan' || this.context.settings.mode === 'plan') && permissions.some((name) => KINDS[name] === kind),
    );
  }

  async answer(id: string, { decision, text }: Answer): Promise<boolean> {
    if (!this.memory.subagentAsks?.includes(id)) return false;
    const body = decision === 'deny' ? { reply: 'reject', message: text } : { reply: 'once' };
    await this.api.call(`/permission/${id}/reply`, z.unknown(), body);
    await this.readRequests();
    return true;
  }

  dispose(): void {
    this.closing.abort();
  }

  /** In a sandbox nothing needs to ask, and a listing in the worktree would run the agent's plugins outside it. */
  private async variablesFor({ probe, env, sandbox }: LaunchSpec): Promise<Environment> {
    const { cwd } = this.context;
    if (sandbox) {
      // This run migrates its database, and makes the files beside the user's settings, which the sandbox cannot write.
      await listAgents(probe.path, sandbox.outsideEnvironment(env), '/');
      return (await import('./opencode-sandbox')).sandboxVariables(sandbox, env, this.context.runtime);
    }
    const [{ parseAgents, withNarrowedRules }, { stdout, stderr }] = await Promise.all([
      loadRules(),
      listAgents(probe.path, env, cwd),
    ]);
    const agents = parseAgents(stdout);
    if (!agents) {
      const cause = excerpt(stripVTControlCharacters(stderr), 600) || 'it printed nothing';
      throw new MusterError('launch-failed', `OpenCode did not list its agents and their permissions: ${cause}`);
    }
    return { OPENCODE_CONFIG_CONTENT: withNarrowedRules(env.OPENCODE_CONFIG_CONTENT || '{}', agents) };
  }

  /** An administrator's configuration, or a plugin, comes after Muster's rules. */
  private async checkRules(): Promise<void> {
    const { agentsSchema, partlyDenied, grantedWithoutAsking } = await loadRules();
    const agents = await this.api.call('/agent', agentsSchema);
    for (const { name, permission } of agents) {
      const [open] = grantedWithoutAsking(permission);
      if (open && !neverAsks(this.context.settings.mode))
        throw new MusterError(
          'launch-failed',
          `OpenCode's agent ${name} has the permission ${open} from a setting that Muster cannot narrow, so it would not ask. Remove that setting, or choose full access.`,
        );
      this.memory.isUnasking ||= open !== undefined;
    }
    this.memory.partlyDenied = Object.fromEntries(
      agents.map(({ name, permission }) => [name, partlyDenied(permission)]),
    );
  }

  private async listen(): Promise<void> {
    // A reading that fails is made again at the next event, and at the end of the turn.
    const inBackground = (reading: Promise<void>): void => void reading.catch(() => {});
    const onEvent = (line: string): void => {
      if (line.includes('"type":"step-finish"')) inBackground(this.count());
      if (/"type":"permission\.(asked|replied)"/.test(line)) inBackground(this.readRequests());
    };
    const reconnect = (): void => {
      if (!this.closing.signal.aborted) setTimeout(() => this.listen().catch(reconnect), LISTEN_AGAIN_MS).unref();
    };
    await this.api.listen(onEvent, reconnect);
    inBackground(this.readRequests());
    if (this.context.isTurnOpen) inBackground(this.count());
  }

  /** A session and its subagents' sessions. */
  private async sessionTree(id: string, known?: Session): Promise<Session[]> {
    const [session, children] = await Promise.all([
      known ?? this.api.call(`/session/${id}`, sessionSchema),
      this.api.call(`/session/${id}/children`, z.array(sessionSchema)),
    ]);
    return [session, ...(await Promise.all(children.map((child) => this.sessionTree(child.id, child)))).flat()];
  }

  private countSession(session: Session): void {
    const { memory } = this;
    const before = memory.countedBySession?.[session.id] ?? { ...NO_TOKENS, costUsd: 0 };
    const now = totalsOf(session);
    const tokens = tokensBeyond(now, before);
    memory.countedBySession = { ...memory.countedBySession, [session.id]: now };
    if (!hasTokens(tokens)) return;
    const model = session.model && `${session.model.providerID}/${session.model.id}`;
    const costUsd = now.costUsd > before.costUsd ? now.costUsd - before.costUsd : undefined;
    this.context.emit({ type: 'usage', model, tokens, costUsd });
  }

  private readRequests(): Promise<void> {
    const { context } = this;
    return this.inOrder(async () => {
      const all = await this.api.call('/permission', permissionsSchema);
      const waiting = all.filter(({ sessionID }) => sessionID !== context.session?.id);
      const [before, now] = [this.memory.subagentAsks ?? [], waiting.map(({ id }) => id)];
      if (before.length + now.length === 0) return;
      context.atomically(() => {
        this.memory.subagentAsks = now;
        for (const id of before) if (!now.includes(id)) context.emit({ type: 'request-gone', id });
        for (const ask of waiting) if (!before.includes(ask.id)) this.emitRequest(ask);
      });
    });
  }

  private emitRequest({ id, permission, metadata }: z.output<typeof permissionsSchema>[number]): void {
    const { filepath, diff, files: changed } = metadata;
    const paths = changed?.flatMap(({ filePath, movePath }) => [filePath, movePath]) ?? [filepath];
    const locations = paths.flatMap((path) => (path ? { path } : []));
    const call = { toolCallId: id, title: permission, kind: lookUp(KINDS, permission), rawInput: metadata, locations };
    const { described, files } = describeCall(call, false, this.context);
    const isGranted = isAllowedByMode(this.context, files) || undefined;
    const shown = diff && { detail: diff.slice(Math.max(0, diff.indexOf('@@'))), isDiff: true };
    this.context.emit({ type: 'request', request: { ...described, ...shown, id, isGranted } });
  }
}
