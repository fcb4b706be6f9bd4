// An agent's model, effort and mode, which it offers as options of its session.
import { MusterError } from '../../../shared/contract/errors';
import type { AgentEvent, SettingChanges } from '../provider';
import type { Context } from './memory';
import type { ConfigOption } from './protocol';

const CATEGORIES = { model: 'model', effort: 'thought_level', mode: 'mode' };

/** The agent's own modes in which it does not ask, so that Muster could not enforce its mode. */
const NEVER_ASKS = /yolo|bypass|auto|accept|full|dont/i;

export const optionFor = (options: ConfigOption[], choice: keyof SettingChanges): ConfigOption | undefined =>
  options.find(({ id, category }) => (category ?? id) === CATEGORIES[choice]);

function modeValue(
  { currentValue = '', options }: ConfigOption,
  isPlan: boolean,
  context: Context,
): string | undefined {
  if (isPlan) return 'plan';
  const offered = options.map(({ value }) => value);
  if (!context.memory.launch.hasCompanion)
    return [currentValue, ...offered].find((value) => value !== 'plan' && !NEVER_ASKS.test(value));
  // All of OpenCode's modes ask. It lists the user's `default_agent` first, but does not always start a session in it.
  return [...(context.session?.hasHistory ? [currentValue] : []), ...offered].find((value) => value !== 'plan');
}

/** The option to set to apply a choice, unless it applies already. Throws if the agent does not offer it. */
export function settingFor(
  context: Context,
  choice: keyof SettingChanges,
  wanted: string,
  label: string,
): { configId: string; value: string } | undefined {
  const option = optionFor(context.memory.launch.options, choice);
  if (!option && choice === 'mode' && wanted !== 'plan') return undefined;
  const value = option && choice === 'mode' ? modeValue(option, wanted === 'plan', context) : wanted;
  if (!option?.options.some((offered) => offered.value === value) || value === undefined)
    throw new MusterError('invalid', `${label} does not offer the ${choice} ${wanted}.`);
  return value === option.currentValue ? undefined : { configId: option.id, value };
}

export function optionEvents(options: ConfigOption[]): AgentEvent[] {
  const [model, effort] = [optionFor(options, 'model'), optionFor(options, 'effort')];
  const models = (model?.options ?? []).map(({ value, name }) => ({
    id: value,
    label: name,
    // Only the efforts of the model in use are known.
    efforts: value === model?.currentValue ? (effort?.options.map((level) => level.value) ?? []) : [],
    isDefault: false,
  }));
  return [
    { type: 'offers', offers: { models } },
    { type: 'applied', model: model?.currentValue, effort: effort?.currentValue },
  ];
}
