import { DEFAULT_ACCOUNT } from '../../../shared/contract/accounts/constants';
import { FROM_USER } from '../../../shared/contract/address';
import type { Settings } from '../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { withChosenMode } from '../../agents/choices';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import { saveDraftOrRefuse } from '../../agents/refusals';
import type { Resets } from '../accounts/resets';

interface HandOverHooks {
  /** Called before each stop of the agent, outside a commit. */
  beforeStop(agent: AgentHandle): void;
  /** Text to append to the brief. It is called in the commit that switches the provider. */
  briefAddition(agent: AgentHandle): string | undefined;
}

interface HandOversDeps {
  launcher: Launcher;
  resets: Resets;
  defaultBrief(agent: AgentHandle): Promise<string>;
}

/** Another provider gets no extra arguments or options, and `ask` where it cannot express the same permissions. */
function settingsForProvider(
  { mode, options }: Settings,
  from: ProviderInfo,
  { modes }: ProviderInfo,
): Partial<Settings> {
  const hasOwnPermissions = from.options.some(({ key, isPermission }) => isPermission && key in options);
  // `ask` allows what these two do not, so a provider without them refuses the work.
  const keepsMode = mode === 'plan' || mode === 'sandbox' || (modes.includes(mode) && !hasOwnPermissions);
  return { mode: keepsMode ? mode : 'ask', args: [], options: {} };
}

/** Moves an agent to another account or provider. */
export class HandOvers {
  private readonly deps: HandOversDeps;
  private readonly hooks: HandOverHooks[] = [];

  constructor(deps: HandOversDeps) {
    this.deps = deps;
  }

  addHooks(hooks: HandOverHooks): void {
    this.hooks.push(hooks);
  }

  /** The agent keeps its name, folder, transcript, queue and task, and gets a new session that starts with the brief. */
  async handOver(agent: AgentHandle, wanted: CommandParams<'agent.handOver'>): Promise<void> {
    const { launcher, resets, defaultBrief } = this.deps;
    const { record } = agent;
    const { provider = record.provider, model } = wanted;
    const { info, kind } = launcher.findProvider(provider);
    if (kind === 'shell' || record.kind !== 'agent')
      throw new MusterError('unsupported', 'Work cannot be handed to or from a shell.');
    const account = wanted.account === DEFAULT_ACCOUNT ? undefined : wanted.account;
    const isSameProvider = provider === record.provider;
    if (isSameProvider && account === record.settings.account)
      throw new MusterError('nothing-to-do', `${record.name} already uses that provider and account.`);
    // The mode may change while the agent stops.
    const nextSettings = (): Settings => {
      const own = withChosenMode(agent);
      const translated = !isSameProvider && settingsForProvider(own, agent.provider.info, info);
      return { ...own, account, model, effort: undefined, ...translated };
    };
    await launcher.check({ provider, cwd: record.cwd, settings: nextSettings() });
    await saveDraftOrRefuse(agent);

    await this.stop(agent);
    const brief = wanted.brief ?? (await defaultBrief(agent));
    if (record.launch) throw new MusterError('in-use', `${record.name} was restarted during the hand-over; try again.`);
    agent.commit(() => {
      const view = info.views.includes(record.view) ? record.view : (info.views[0] ?? record.view);
      agent.switchProvider({ provider, settings: nextSettings(), view });
      resets.clear(agent);
      agent.note(`Handed over to ${info.label}${account ? `, with the account ${account}` : ''}.`);
      const text = [brief, ...this.hooks.map((hooks) => hooks.briefAddition(agent))].filter(Boolean).join('\n\n');
      agent.outbox.add({ text, from: FROM_USER, place: 'first' });
    });
    await agent.wake();
  }

  /** A message can wake the agent again while it stops. */
  private async stop(agent: AgentHandle): Promise<void> {
    do {
      for (const hooks of this.hooks) hooks.beforeStop(agent);
      await agent.stop();
    } while (agent.record.launch && !agent.isDisposed);
  }
}
