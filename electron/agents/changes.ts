import type { View } from '../../shared/contract/agents/constants';
import type { PendingChange } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import { omitUndefined } from '../../shared/util/objects';
import type { SettingChanges } from '../providers/provider';
import type { AgentStore } from './agent-store';
import { requireEffort, withChoices } from './choices';
import type { Composer } from './composer';
import type { AgentHandle } from './handle';
import type { Hooks } from './hooks';
import type { Lifecycle } from './lifecycle';
import type { Prepare } from './preflight';

interface ChangesDeps {
  agent: AgentHandle;
  store: AgentStore;
  lifecycle: Lifecycle;
  composer: Composer;
  hooks: Hooks;
  prepare: Prepare;
  /** Resolves once no launch or stop is under way. */
  settled(): Promise<void>;
}

/** What narrows an agent's rights must happen, whatever else it costs. */
function bindingPart({ isNewPolicy, isSandboxNarrower }: PendingChange = {}): PendingChange | undefined {
  return isNewPolicy || isSandboxNarrower ? omitUndefined({ isNewPolicy, isSandboxNarrower }) : undefined;
}

/** Changed settings must take effect too, but can wait for a draft. */
const lastingPart = (pending: PendingChange = {}): PendingChange | undefined =>
  pending.isNewSettings ? { ...bindingPart(pending), isNewSettings: true } : bindingPart(pending);

/**
 * Changes an agent's view, model, effort, mode or session. What the running session cannot take is stored as pending,
 * and applied by a new launch once no turn is open.
 */
export class Changes {
  private readonly deps: ChangesDeps;
  private relaunching: Promise<void> | undefined;
  /** The user has agreed to lose a draft in the next relaunch. */
  private mayDiscardDraft = false;
  /** A draft has stopped a relaunch, which is tried again after the next turn. */
  private isHeldByDraft = false;
  /** A caller waits for the relaunch, and gets its error. */
  private isAwaited = false;
  private last: Promise<unknown> = Promise.resolve();

  constructor(deps: ChangesDeps) {
    this.deps = deps;
  }

  view(view: View, isNow: boolean, mayDiscard = false): Promise<void> {
    const { agent, lifecycle, composer, prepare } = this.deps;
    const { record } = agent;
    const { label, views } = agent.provider.info;
    if (!views.includes(view)) throw new MusterError('unsupported', `${label} has no ${view} view.`);
    return this.withLock(async () => {
      if (view === record.view) return this.defer({ view: undefined });
      if (lifecycle.driver?.openTerminal) {
        const prepared = await prepare(record);
        await composer.saveTerminalDraft({ mayDiscard });
        return lifecycle.switchView(view, prepared);
      }
      if (record.nextSession?.forkOf)
        throw new MusterError('unsupported', 'A fork gets its terminal once it has had a turn.');
      this.mayDiscardDraft = mayDiscard;
      await this.defer({ view }, isNow);
    });
  }

  configure(wanted: SettingChanges): Promise<void> {
    const { agent, lifecycle, composer, hooks } = this.deps;
    const choices = omitUndefined(wanted);
    return this.withLock(async () => {
      const settings = withChoices(agent.record.settings, choices, agent.provider.info);
      agent.provider.check(settings);
      if (agent.record.launch && choices.mode) hooks.run('checkWriter', { ...agent.record, settings });
      const model = choices.effort === undefined ? undefined : await composer.model(choices.model);
      if (model && choices.effort !== undefined) requireEffort(model, choices.effort);
      if (choices.mode === 'sandbox') await hooks.runInOrder('requireSandbox', agent.provider);
      // Only a launch puts a process in a sandbox, or outside one.
      const isAboutSandbox =
        choices.mode !== undefined && [choices.mode, agent.record.settings.mode].includes('sandbox');
      const isApplied = !isAboutSandbox && (await lifecycle.driver?.configure?.(choices));
      if (!isApplied) return this.defer(choices);
      // An earlier pending choice of the same thing must not be applied later.
      await this.defer(Object.fromEntries(Object.keys(choices).map((key) => [key, undefined])));
    });
  }

  newSession(): Promise<void> {
    const { label, can } = this.deps.agent.provider.info;
    if (!can.transcript) throw new MusterError('unsupported', `${label} has no sessions.`);
    return this.request({ isNewSession: true });
  }

  /** A field that is undefined takes an earlier request back. */
  request(change: PendingChange): Promise<void> {
    return this.withLock(() => this.defer(change));
  }

  /** The user can cancel their own change, but not a new policy, changed settings or a revoked allowance. */
  cancel(): void {
    const { store } = this.deps;
    if (!this.relaunching) store.set({ pending: lastingPart(store.record.pending) });
  }

  /** The next launch starts another session. */
  startFreshSession(): void {
    const { agent, store } = this.deps;
    store.commit(() => {
      store.set({ nextSession: { isFresh: true, mayUnarchive: store.record.nextSession?.mayUnarchive } });
      agent.note('A fresh session starts here. The agent does not remember what is above.');
    });
  }

  /** Called on every change of the agent. */
  process(): void {
    const { record, isConnected } = this.deps.agent;
    if (this.isHeldByDraft && !this.isAtRest()) this.isHeldByDraft = false;
    if (!record.pending) return;
    if (!record.launch) this.applyPending();
    else if (isConnected && this.isAtRest() && !this.relaunching && !this.isHeldByDraft) {
      this.relaunching = this.relaunch().finally(() => {
        this.relaunching = undefined;
      });
      // A failure shows as the agent's problem.
      this.relaunching.catch(() => {});
    }
  }

  /** One change at a time, so that each starts from what the last one left. */
  private withLock(change: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled([this.last, this.relaunching])
      .then(() => this.deps.settled())
      .then(change);
    this.last = done;
    return done;
  }

  private isAtRest(): boolean {
    const { status, outbox } = this.deps.agent;
    return (status === 'idle' || status === 'unknown') && !outbox.sent;
  }

  private async defer(change: PendingChange, isNow = false): Promise<void> {
    const { agent, store } = this.deps;
    const pending = omitUndefined({ ...store.record.pending, ...change });
    this.isHeldByDraft = false;
    store.set({ pending: Object.keys(pending).length > 0 ? pending : undefined });
    if (isNow && agent.isBusy && !this.relaunching) await agent.endTurn();
    this.isAwaited = true;
    try {
      await this.relaunching;
    } finally {
      this.isAwaited = false;
    }
  }

  private async relaunch(): Promise<void> {
    const { agent, store, composer, lifecycle } = this.deps;
    const mayDiscard = this.mayDiscardDraft || bindingPart(store.record.pending) !== undefined;
    this.mayDiscardDraft = false;
    await composer.saveTerminalDraft({ mayDiscard }).catch((error: Error) => {
      const { isNewSettings, ...others } = store.record.pending ?? {};
      this.isHeldByDraft = Boolean(isNewSettings);
      store.commit(() => {
        store.set({ pending: isNewSettings ? { isNewSettings } : undefined });
        if (isNewSettings)
          agent.note('It restarts with your changed settings once you have sent the draft in its terminal.');
        if (!this.isAwaited && Object.keys(others).length > 0)
          agent.note(`Your change was not made. ${error.message} Send or clear the draft, and make it again.`);
      });
      throw error;
    });
    // A turn that the user typed meanwhile goes first.
    if (!this.isAtRest() || !agent.isConnected) return;
    await lifecycle.end({ kind: 'relaunch' });
    await agent.wake();
  }

  private applyPending(): void {
    const { agent, store } = this.deps;
    const { record } = store;
    const { view = record.view, isNewSession, model, effort, mode } = record.pending ?? {};
    const settings = withChoices(record.settings, { model, effort, mode }, agent.provider.info);
    store.commit(() => {
      store.set({ view, settings, applied: {}, pending: undefined });
      if (isNewSession) this.startFreshSession();
    });
  }
}
