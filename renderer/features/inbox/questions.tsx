import { type ReactNode, useId } from 'react';
import type { Question } from '../../../shared/contract/agents/turns';

/** What has been chosen and typed for one question. */
export interface Reply {
  chosen: string[];
  typed: string;
}

const NO_REPLY: Reply = { chosen: [], typed: '' };

export function answerOf({ chosen, typed }: Reply = NO_REPLY): string[] {
  return typed.trim() ? [...chosen, typed.trim()] : chosen;
}

interface Props {
  question: Question;
  reply: Reply | undefined;
  onChange(reply: Reply): void;
}

export function QuestionField({ question, reply: { chosen, typed } = NO_REPLY, onChange }: Props): ReactNode {
  const { text, choices, isMultiple, isOptional, isClosed } = question;
  const name = useId();
  const choose = (label: string, isOn: boolean): void => {
    const others = chosen.filter((other) => other !== label);
    onChange(isMultiple ? { typed, chosen: isOn ? [...others, label] : others } : { typed: '', chosen: [label] });
  };
  return (
    <fieldset className="question">
      <legend className="selectable">
        {text} {isOptional && <span className="dim small">optional</span>}
      </legend>
      {choices.map(({ label, description }) => (
        <label key={label} className="row checkbox-row">
          <input
            type={isMultiple ? 'checkbox' : 'radio'}
            name={name}
            checked={chosen.includes(label)}
            onChange={({ target }) => choose(label, target.checked)}
          />
          <span>
            {label} <span className="dim small">{description}</span>
          </span>
        </label>
      ))}
      {!isClosed && (
        <input
          aria-label={`Your answer to: ${text}`}
          placeholder={choices.length > 0 ? 'Or in your own words' : 'Your answer'}
          value={typed}
          onChange={({ target }) => onChange({ typed: target.value, chosen: isMultiple ? chosen : [] })}
        />
      )}
    </fieldset>
  );
}
