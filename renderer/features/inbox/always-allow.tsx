import { type ReactNode, useEffect, useRef } from 'react';
import type { Request } from '../../../shared/contract/agents/turns';
import { ErrorText } from '../../ui/error-text';
import { focusOnMount } from '../../ui/focus';

interface Props {
  request: Request;
  /** One for each part of the command. Empty if only the exact command can be allowed. */
  patterns: string[];
  refusal: string | undefined;
  takesFocus: boolean;
  disabled: boolean;
  onChange(patterns: string[]): void;
  onAllowExact(): void;
  onBack(): void;
}

/** The second step of "Always allow here". Its form's submit saves what it shows. */
export function AlwaysAllow({ request, patterns, refusal, takesFocus, disabled, ...on }: Props): ReactNode {
  const isExact = patterns.length === 0;
  const focus = takesFocus ? focusOnMount : undefined;
  const lastField = useRef<HTMLElement>(null);
  // Submitting moves the focus to the card, and the user has a pattern to correct.
  useEffect(() => void (refusal && lastField.current?.focus()), [refusal]);
  return (
    <>
      <p className="small">Always allow {isExact && 'only this exact command '}in this workspace</p>
      {patterns.map((pattern, index) => (
        <input
          // biome-ignore lint/suspicious/noArrayIndexKey: the fields keep their places while their text changes
          key={index}
          ref={index === 0 ? focus : undefined}
          className="mono"
          aria-label={patterns.length > 1 ? `Pattern ${index + 1}` : 'Pattern'}
          spellCheck={false}
          value={pattern}
          onFocus={({ target }) => {
            lastField.current = target;
          }}
          onChange={({ target }) => on.onChange(patterns.with(index, target.value))}
        />
      ))}
      {refusal ? (
        <ErrorText text={refusal} />
      ) : (
        <p className="small dim">
          {isExact
            ? `No pattern is proposed. ${request.noPatternReason ?? ''}`
            : 'A * at the end stands for any arguments.'}
        </p>
      )}
      <div className="row wrap answers">
        <button
          type="submit"
          ref={isExact ? focus : undefined}
          className="button primary"
          disabled={disabled || !(isExact || patterns.some((pattern) => pattern.trim()))}
        >
          Always allow
        </button>
        <button type="button" className="button" onClick={on.onBack}>
          Back
        </button>
        {!isExact && (
          <button type="button" className="text-button" disabled={disabled} onClick={on.onAllowExact}>
            Only this exact command
          </button>
        )}
      </div>
    </>
  );
}
