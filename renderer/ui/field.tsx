import { type ComponentProps, type KeyboardEvent, type ReactNode, useId } from 'react';

export function Field({ label, children }: { label: string; children(id: string): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  choices: (readonly [value: string, label: string, isDisabled?: boolean])[];
  isDisabled?: boolean;
  onChange(value: string): void;
}

/** Without `id`, the label is for screen readers only. With it, the caller renders a `<label>`. */
export function Select({ id, label, value, choices, isDisabled, onChange }: ChoiceProps & { id?: string }): ReactNode {
  return (
    <select
      id={id}
      aria-label={id ? undefined : label}
      value={value}
      disabled={isDisabled}
      onChange={({ target }) => onChange(target.value)}
    >
      {choices.map(([choice, text, isOff]) => (
        <option key={choice} value={choice} disabled={isOff}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Choice(props: ChoiceProps): ReactNode {
  return <Field label={props.label}>{(id) => <Select id={id} {...props} />}</Field>;
}

interface TextProps {
  label: string;
  value: string;
  placeholder?: string;
  hasLines?: boolean;
  type?: 'password' | 'number';
  onChange(value: string): void;
}

export function CodeField({ label, hasLines, onChange, ...rest }: TextProps): ReactNode {
  const Control = hasLines ? 'textarea' : 'input';
  return (
    <Field label={label}>
      {(id) => <Control id={id} className="mono" {...rest} onChange={({ target }) => onChange(target.value)} />}
    </Field>
  );
}

export function Checkbox({
  label,
  isOn,
  onChange,
}: {
  label: string;
  isOn: boolean;
  onChange(isOn: boolean): void;
}): ReactNode {
  return (
    <label className="row checkbox-row">
      <input type="checkbox" checked={isOn} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  );
}

interface TaskProps extends Pick<ComponentProps<'textarea'>, 'placeholder' | 'onPaste'> {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** The prompt in a dialog that starts agents. It gets the focus, and Enter submits the dialog. */
export function TaskField({ label, onChange, ...rest }: TaskProps): ReactNode {
  return (
    <Field label={label}>
      {(id) => (
        <textarea
          id={id}
          className="task"
          data-focus
          {...rest}
          onChange={({ target }) => onChange(target.value)}
          onKeyDown={submitOnEnter}
        />
      )}
    </Field>
  );
}

export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
