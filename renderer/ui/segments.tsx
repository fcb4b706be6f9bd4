import './segments.css';
import { type ReactNode, useId } from 'react';

interface Props<Value> {
  label: string;
  value: Value;
  choices: (readonly [value: Value, label: string])[];
  onChange(value: Value): void;
}

export function Segments<Value extends string>({ label, value, choices, onChange }: Props<Value>): ReactNode {
  const name = useId();
  return (
    <fieldset className="segments" aria-label={label}>
      {choices.map(([choice, text]) => (
        <label key={choice}>
          <input type="radio" name={name} checked={choice === value} onChange={() => onChange(choice)} />
          {text}
        </label>
      ))}
    </fieldset>
  );
}
