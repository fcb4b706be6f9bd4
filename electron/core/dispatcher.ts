import { z } from 'zod';
import { allows } from '../../shared/contract/access';
import type { Command } from '../../shared/contract/command';
import { MusterError } from '../../shared/contract/errors';
import { parse } from '../../shared/contract/parse';
import type { Log } from '../platform/log';
import type { Actor } from './actor';
import type { Caller, Host } from './api';
import { NeedsApproval } from './approval';
import type { AgentPolicy, Call, Interceptor, Router } from './call';
import type { Lifetime } from './lifetime';

/** If the command's output is null, the dispatcher waits for the handler and ignores what it returns. */
export type Handler<Declared extends Command> = (
  input: z.output<Declared['input']>,
  actor: Actor,
) => Declared['output'] extends z.ZodNull
  ? unknown
  : z.output<Declared['output']> | Promise<z.output<Declared['output']>>;

interface DispatcherOptions {
  /** How long an agent's call may wait before its `timeoutSignal` aborts. */
  agentTimeoutMs: number;
  /** Fails any call whose result does not match the command's output schema. For tests. */
  checksOutputs?: boolean;
}

const notForDevices = (): MusterError => new MusterError('unsupported', 'That is for the app or the command.');

/** Runs every command, whichever transport it came by. */
export class Dispatcher {
  private readonly lifetime: Lifetime;
  private readonly log: Log;
  private readonly options: DispatcherOptions;
  private readonly entries = new Map<string, { command: Command; handler: Handler<Command> }>();
  private readonly interceptors: Interceptor[] = [];
  private agentPolicy: AgentPolicy | undefined;
  private router: Router | undefined;

  constructor(lifetime: Lifetime, log: Log, options: DispatcherOptions) {
    this.lifetime = lifetime;
    this.log = log;
    this.options = options;
  }

  handle<Declared extends Command>(command: Declared, handler: Handler<Declared>): void {
    if (this.entries.has(command.name)) throw new Error(`The command ${command.name} is handled twice.`);
    this.entries.set(command.name, { command, handler: handler as Handler<Command> });
  }

  /** Until one is set, no agent may call anything. */
  setAgentPolicy(policy: AgentPolicy): void {
    this.agentPolicy = policy;
  }

  /** Until one is set, no peer may call anything. */
  setRouter(router: Router): void {
    this.router = router;
  }

  intercept(interceptor: Interceptor): void {
    this.interceptors.push(interceptor);
  }

  /** The commands that have a handler. */
  all(): Command[] {
    return [...this.entries.values()].map(({ command }) => command);
  }

  find(name: string): Command {
    return this.entryOf(name).command;
  }

  /** The entry point for transports. It bounds an agent's wait, and logs unexpected failures. */
  readonly call = (async (name: string, input: unknown, caller: Caller, signal?: AbortSignal) => {
    const timeout = caller.kind === 'agent' ? new AbortController() : undefined;
    const abort = (): void => timeout?.abort();
    const timer = timeout && setTimeout(abort, this.options.agentTimeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      return await this.run(name, input, { ...caller, signal, timeoutSignal: timeout?.signal });
    } catch (error) {
      if (this.lifetime.isClosed) throw new MusterError('no-host', 'The host has quit.');
      if (!(error instanceof MusterError) && !signal?.aborted) this.log(`${name} failed`, error);
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }) as Host['call'];

  /** The entry point for features, which act for a caller. */
  readonly run = async (name: string, input: unknown, actor: Actor): Promise<unknown> => {
    const command = this.find(name);
    if (actor.kind === 'device' && !command.access.device) throw notForDevices();
    const call = { command, input: parse(command.input, input), actor };
    if (actor.kind === 'device' && !allows(command.access.device, call.input)) throw notForDevices();
    if (!command.access.immediate) await this.lifetime.recovered;
    if (this.lifetime.isClosed) throw new Error('The host has closed.');
    if (actor.kind === 'peer') await required(this.router).checkPeer(call, actor.peer ?? '');
    try {
      return this.finish(command, await this.route(call));
    } catch (error) {
      if (!(error instanceof NeedsApproval && actor.kind === 'agent')) throw error;
      // Access is checked again, because it may have changed while the user decided.
      const approval = await required(this.agentPolicy).requestApproval({ name, input }, actor, error.request);
      return this.run(name, input, { ...actor, approval });
    }
  };

  private route(given: Call): unknown {
    const { router } = this;
    const call = { ...given, input: router?.localize(given) ?? given.input };
    if (router?.isRemote(call)) return router.forward(call);
    if (call.actor.kind === 'agent') required(this.agentPolicy).check(call);
    const { handler } = this.entryOf(call.command.name);
    const runFrom = (index: number): unknown => {
      const interceptor = this.interceptors[index];
      return interceptor ? interceptor(call, () => runFrom(index + 1)) : handler(call.input, call.actor);
    };
    return runFrom(0);
  }

  private finish({ name, output }: Command, result: unknown): unknown {
    if (output instanceof z.ZodNull) return null;
    const error = this.options.checksOutputs && output.safeParse(result).error;
    if (error) throw new Error(`The result of ${name} does not match its schema.\n${z.prettifyError(error)}`);
    return result;
  }

  private entryOf(name: string): { command: Command; handler: Handler<Command> } {
    const entry = this.entries.get(name);
    if (!entry) throw new MusterError('unsupported', `This host has no command ${name}.`);
    return entry;
  }
}

/** Refuses a caller for whom no access check has been set. */
function required<Check>(check: Check | undefined): Check {
  if (!check) throw new MusterError('forbidden', 'That is for the user alone.');
  return check;
}
