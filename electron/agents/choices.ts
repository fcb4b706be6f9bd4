// The model, effort and mode that a user can choose for an agent.
import type { Settings } from '../../shared/contract/agents/schemas';
import { MusterError } from '../../shared/contract/errors';
import type { Model, ProviderInfo } from '../../shared/contract/providers/schemas';
import { omitUndefined } from '../../shared/util/objects';
import type { SettingChanges } from '../providers/provider';
import type { AgentHandle } from './handle';

/** A new mode takes the place of every option that set a permission, and of a read-only sandbox. */
export function withChoices(settings: Settings, choices: SettingChanges, { options: fields }: ProviderInfo): Settings {
  const isReplaced = (name: string): boolean =>
    choices.mode !== undefined && fields.some(({ key, isPermission }) => key === name && isPermission);
  const options = Object.fromEntries(Object.entries(settings.options).filter(([name]) => !isReplaced(name)));
  const { isReadOnly: _, ...writable } = settings;
  return { ...(choices.mode ? writable : settings), ...omitUndefined(choices), options };
}

/** The settings with the mode that the user chose last, though that may still wait for the turn to end. */
export function withChosenMode({ record, provider }: AgentHandle): Settings {
  return withChoices(record.settings, { mode: record.pending?.mode }, provider.info);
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
