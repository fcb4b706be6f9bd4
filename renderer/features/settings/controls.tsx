import { createContext, type ReactNode, use, useId, useState } from 'react';
import type { CommandInput } from '../../../shared/contract/command';
import { errorData } from '../../../shared/contract/errors';
import type { Preferences } from '../../../shared/contract/settings/schemas';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { ErrorText } from '../../ui/error-text';

export type Change = CommandInput<'preferences.set'>;
type KeyOf<Value> = { [Key in keyof Preferences]: Preferences[Key] extends Value ? Key : never }[keyof Preferences];

/** The search words that a setting must contain to be shown, except those that its section's title contains. */
export const SearchWords = createContext<string[]>([]);

export const usePreferences = (): Preferences => useHost(({ preferences }) => preferences);

export interface Labels {
  label: string;
  hint?: string;
}

interface SettingControls {
  id: string;
  save(change: Change): Promise<boolean>;
  refuse(reason: string): void;
}

export function Setting({
  label,
  hint = '',
  children,
}: Labels & { children(controls: SettingControls): ReactNode }): ReactNode {
  const id = useId();
  const [error, setError] = useState<string>();
  const text = `${label} ${hint}`.toLowerCase();
  if (!use(SearchWords).every((word) => text.includes(word))) return null;
  const save = async (change: Change): Promise<boolean> => {
    const failure = await call('preferences.set', change).then(() => undefined, errorData);
    setError(failure?.message);
    return !failure;
  };
  return (
    <div className="setting">
      <div>
        <label htmlFor={id} className="selectable">
          {label}
        </label>
        <p className="dim small">{hint}</p>
      </div>
      <div className="row">{children({ id, save, refuse: setError })}</div>
      <ErrorText text={error} />
    </div>
  );
}

export function Toggle({ name, ...labels }: Labels & { name: KeyOf<boolean> }): ReactNode {
  const isOn = usePreferences()[name];
  return (
    <Setting {...labels}>
      {({ id, save }) => <input id={id} type="checkbox" checked={isOn} onChange={() => save({ [name]: !isOn })} />}
    </Setting>
  );
}

export function ChoiceSetting({
  name,
  choices,
  disabled,
  ...labels
}: Labels & { name: KeyOf<string>; choices: string[][]; disabled?: string }): ReactNode {
  const value = usePreferences()[name];
  return (
    <Setting {...labels}>
      {({ id, save }) => (
        <select id={id} value={value} onChange={({ target }) => save({ [name]: target.value })}>
          {choices.map(([choice, text]) => (
            <option key={choice} value={choice} disabled={choice === disabled}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Setting>
  );
}

interface TextSettingProps extends Labels {
  value: string;
  type?: 'number' | 'time';
  placeholder?: string;
  toChange(typed: string): Change;
}

/** A text field that is saved on Enter and on blur. */
export function TextSetting({ label, hint, value, toChange, ...rest }: TextSettingProps): ReactNode {
  return (
    <Setting label={label} hint={hint}>
      {({ id, save }) => (
        <input
          id={id}
          defaultValue={value}
          {...rest}
          onBlur={({ target }) => target.value !== value && save(toChange(target.value.trim()))}
          onKeyDown={({ key, currentTarget }) => key === 'Enter' && save(toChange(currentTarget.value.trim()))}
        />
      )}
    </Setting>
  );
}

export function PreferenceField({
  name,
  ...rest
}: Omit<TextSettingProps, 'value' | 'toChange'> & { name: KeyOf<string | number> }): ReactNode {
  const value = usePreferences()[name];
  const toChange = (typed: string): Change => ({ [name]: rest.type === 'number' ? Number.parseFloat(typed) : typed });
  return <TextSetting {...rest} value={String(value)} toChange={toChange} />;
}
