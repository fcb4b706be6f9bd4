import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { MusterError } from '../../../../shared/contract/errors';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { Launcher, LaunchOptions } from '../../../agents/launcher';
import { userOf } from '../../../core/actor';
import { keyOf, type TeamActor } from '../actor';
import { type Library, requestedAccess } from '../files/library';
import type { Members } from '../members';
import type { ChildStarts } from './child-starts';
import { resolveStart, type WantedStart } from './resolve-start';

type Initialize = LaunchOptions['initialize'];

/** A UUID that follows from the key, so that the same key twice is one agent. */
const idFor = (key: string): string =>
  hash('sha256', key).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');

interface StartsDeps {
  agents: Agents;
  launcher: Launcher;
  members: Members;
  library: Library;
  childStarts: ChildStarts;
}

/** Starts one agent with its agent file, for the user or for a parent. */
export class Starts {
  private readonly deps: StartsDeps;
  /** By id, so that a repeated call does not ask for approval or count a child twice. */
  private readonly adding = new Map<string, Promise<AgentHandle>>();

  constructor(deps: StartsDeps) {
    this.deps = deps;
  }

  /** For the user's start, `initialize` runs in the transaction that adds the agent, once it has its membership. */
  async start(actor: TeamActor, wanted: WantedStart, initialize?: Initialize): Promise<AgentHandle> {
    const key = keyOf(actor, wanted.key ?? (actor.self && wanted.id));
    const id = key ? this.idForKey(key) : (wanted.id ?? randomUUID());
    const known = this.deps.agents.get(id);
    if (known && known.status !== 'starting') return known;
    const adding = this.adding.get(id) ?? Promise.resolve(known ?? this.add(actor, { ...wanted, id }, initialize));
    this.adding.set(id, adding);
    const agent = await adding.finally(() => this.adding.delete(id));
    const { timeoutSignal } = actor;
    // A setup command can outlast a tool call.
    await Promise.race([
      agent.wake(),
      ...(timeoutSignal ? [timeoutSignal.aborted || once(timeoutSignal, 'abort')] : []),
    ]);
    return agent;
  }

  /** Once a key's agent has been removed, the key starts another, and the archive stays. */
  private idForKey(key: string): string {
    let id = idFor(key);
    while (this.deps.agents.archived.has(id)) id = idFor(id);
    return id;
  }

  private async add(actor: TeamActor, wanted: WantedStart, initialize: Initialize): Promise<AgentHandle> {
    const { launcher, members, library, childStarts } = this.deps;
    const { self, peer } = actor;
    const isShell = (provider: string | undefined): boolean =>
      provider !== undefined && launcher.findProvider(provider).kind === 'shell';
    const file = isShell(wanted.provider) || peer ? undefined : await library.agentFor(wanted);
    if (self) return childStarts.add({ ...actor, self }, wanted, file);
    const { start, membership } = resolveStart(wanted, file);
    if (isShell(start.provider) && (file || wanted.role))
      throw new MusterError(
        'invalid',
        'A shell can have no role and no agent file: it would run messages as commands.',
      );
    if (file) library.confirm(file.path, requestedAccess(file, wanted), wanted.confirmed);
    return launcher.add(start, {
      isNameLoose: file && !wanted.name,
      initialize(agent) {
        members.reset(agent, membership);
        initialize?.(agent);
      },
      queuePrompt: (agent, text) => agent.outbox.add({ text, from: userOf(actor) }),
    });
  }
}
