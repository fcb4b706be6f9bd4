import type { View } from '../../shared/contract/agents/constants';
import type { PendingChange, Settings } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { Model, ProviderInfo } from '../../shared/contract/providers/schemas';
import { omitUndefined } from '../../shared/util/objects';
import type { SettingChanges } from '../providers/provider';
import type { Services, Supervisor } from './supervisor';

/** A new mode takes the place of every option that set a permission. */
export function withChoices(settings: Settings, choices: SettingChanges, { options: fields }: ProviderInfo): Settings {
  const isReplaced = (name: string): boolean =>
    choices.mode !== undefined && fields.some(({ key, isPermission }) => key === name && isPermission);
  const options = Object.fromEntries(Object.entries(settings.options).filter(([name]) => !isReplaced(name)));
  return { ...settings, ...omitUndefined(choices), options };
}

export function requireEffort({ label, efforts }: Pick<Model, 'label' | 'efforts'>, effort: string): void {
  if (efforts.includes(effort)) return;
  const taken = efforts.length > 0 ? `it takes ${efforts.join(', ')}` : 'it has no effort levels';
  throw new MusterError('invalid', `${label} does not take the effort ${effort}: ${taken}.`);
}

/** With no model named, the CLI's own configuration chooses, so any effort that it lists may be right. */
export function requireListedEffort(label: string, models: Model[], { model, effort }: Settings): void {
  const possible = models.filter(({ id, resolved }) => !model || id === model || resolved === model);
  if (effort && possible.length > 0)
    requireEffort({ label: model ?? label, efforts: [...new Set(possible.flatMap(({ efforts }) => efforts))] }, effort);
}

/**
 * Changes an agent's view, model, effort, mode or session. What the running session cannot take is stored as pending,
 * and applied by a new launch once no turn is open.
 */
export class Changes {
  private readonly agent: Supervisor;
  private readonly services: Services;
  private relaunching: Promise<void> | undefined;
  private mayDiscardDraft = false;
  private isAwaited = false;
  /** One change at a time, so that each starts from what the last one left. */
  private last: Promise<unknown> = Promise.resolve();

  constructor(agent: Supervisor, services: Services) {
    this.agent = agent;
    this.services = services;
  }

  view(view: View, isNow: boolean, mayDiscard = false): Promise<void> {
    const { agent } = this;
    const { record, lifecycle } = agent;
    const { label, views } = agent.provider.info;
    if (!views.includes(view)) throw new MusterError('unsupported', `${label} has no ${view} view.`);
    return this.inTurn(async () => {
      if (view === record.view) return this.defer({ view: undefined });
      if (lifecycle.driver?.openTerminal) {
        const prepared = await this.services.prepare(record);
        await agent.composer.carryFromTerminal({ mayDiscard });
        return lifecycle.switchView(view, prepared);
      }
      if (record.forkOf) throw new MusterError('unsupported', 'A fork gets its terminal once it has had a turn.');
      this.mayDiscardDraft = mayDiscard;
      await this.defer({ view }, isNow);
    });
  }

  configure(wanted: SettingChanges): Promise<void> {
    const { agent } = this;
    const choices = omitUndefined(wanted);
    return this.inTurn(async () => {
      const settings = withChoices(agent.record.settings, choices, agent.provider.info);
      agent.provider.check(settings);
      if (agent.record.launch && choices.mode) this.services.workplace.claim({ ...agent.record, settings });
      await this.checkEffort(choices);
      const isApplied = await agent.lifecycle.driver?.configure?.(choices);
      if (!isApplied) return this.defer(choices);
      // An earlier wish for the same thing must not come true later.
      await this.defer(Object.fromEntries(Object.keys(choices).map((key) => [key, undefined])));
    });
  }

  newSession(): Promise<void> {
    const { label, can } = this.agent.provider.info;
    if (!can.transcript) throw new MusterError('unsupported', `${label} has no sessions.`);
    return this.inTurn(() => this.defer({ isNewSession: true }));
  }

  newPolicy(isNeeded: boolean): Promise<void> {
    return this.inTurn(() => this.defer({ isNewPolicy: isNeeded || undefined }));
  }

  newAccount(): Promise<void> {
    return this.inTurn(() => this.defer({ isNewAccount: true }));
  }

  /** The user can put off their own change, but not a policy. */
  cancel(): void {
    this.agent.ledger.commit((record) => {
      if (!this.relaunching) record.pending = record.pending?.isNewPolicy ? { isNewPolicy: true } : undefined;
    });
  }

  /** Called on every change of the agent. */
  pump(): void {
    const { record, lifecycle } = this.agent;
    if (!record.pending) return;
    if (!record.launch) this.applyPending();
    else if (lifecycle.driver && this.isAtRest() && !this.relaunching) {
      this.relaunching = this.relaunch().finally(() => {
        this.relaunching = undefined;
      });
      // A failure shows as the agent's problem.
      this.relaunching.catch(() => {});
    }
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled([this.last, this.relaunching])
      .then(() => this.agent.settled())
      .then(change);
    this.last = done;
    return done;
  }

  private isAtRest(): boolean {
    const { status, outbox } = this.agent;
    return (status === 'idle' || status === 'unknown') && !outbox.sent;
  }

  private async defer(change: PendingChange, isNow = false): Promise<void> {
    const { agent } = this;
    agent.ledger.commit((record) => {
      const pending = omitUndefined({ ...record.pending, ...change });
      record.pending = Object.keys(pending).length > 0 ? pending : undefined;
    });
    if (isNow && agent.isBusy && !this.relaunching) await agent.interrupts.endTurn();
    this.isAwaited = true;
    try {
      await this.relaunching;
    } finally {
      this.isAwaited = false;
    }
  }

  private async relaunch(): Promise<void> {
    const { agent } = this;
    const mayDiscard = this.mayDiscardDraft || agent.record.pending?.isNewPolicy === true;
    this.mayDiscardDraft = false;
    await agent.composer.carryFromTerminal({ mayDiscard }).catch((error: Error) => {
      agent.ledger.commit((record) => {
        record.pending = undefined;
        // A caller that still waits gets the error itself.
        if (!this.isAwaited)
          agent.ledger.note(`Your change was not made. ${error.message} Send or clear the draft, and make it again.`);
      });
      throw error;
    });
    // A turn that the user typed meanwhile goes first.
    if (!this.isAtRest() || !agent.lifecycle.driver) return;
    await agent.lifecycle.end({ kind: 'relaunch' });
    await agent.wake();
  }

  private applyPending(): void {
    const { ledger, provider } = this.agent;
    ledger.commit((record) => {
      const {
        view = record.view,
        isNewSession,
        isNewPolicy: _policy,
        isNewAccount: _account,
        ...choices
      } = record.pending ?? {};
      const settings = withChoices(record.settings, choices, provider.info);
      Object.assign(record, { view, settings, applied: {}, pending: undefined });
      if (isNewSession) this.agent.forgetSession();
    });
  }

  private async checkEffort({ effort, model: id }: SettingChanges): Promise<void> {
    if (effort === undefined) return;
    const model = await this.agent.composer.model(id);
    if (model) requireEffort(model, effort);
  }
}
