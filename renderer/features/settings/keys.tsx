import { RotateCcw, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { ACTION_IDS, type ActionId, actions, chordOf } from '../../../shared/contract/desktop/actions';
import { isMac } from '../../shell/bridge';
import { boundChord, pressedChord, shortcutOf } from '../../shell/keys';
import { IconButton } from '../../ui/icon-button';
import { Setting, usePreferences } from './controls';

function chordProblem(action: ActionId, chord: string): string | undefined {
  if (!/Ctrl|Alt|Cmd|\bF\d+$/.test(chord))
    return `${chord} is needed for typing. Add Ctrl, Alt or Cmd, or use a function key.`;
  if (/^(Ctrl|Alt|Cmd)\+Enter$/.test(chord)) return `${chord} is how the composer steers or interrupts.`;
  const owner = ACTION_IDS.find((other) => other !== action && boundChord(other) === chord);
  return owner && `${chord} is the key for "${actions[owner].label}". Change that one first.`;
}

function Key({ action }: { action: ActionId }): ReactNode {
  const { keys } = usePreferences();
  const [isListening, setListening] = useState(false);
  const { [action]: own, ...others } = keys;
  const { label } = actions[action];
  return (
    <Setting label={label}>
      {({ id, save, refuse }) => {
        const bind = (chord: string, changed: typeof keys): void => {
          const reason = chord && chordProblem(action, chord);
          if (reason) refuse(reason);
          else void save({ keys: changed });
        };
        const onKeyDown = (event: KeyboardEvent): void => {
          if (!isListening || /^(Control|Alt|Shift|Meta)$/.test(event.key)) return;
          event.preventDefault();
          setListening(false);
          const chord = pressedChord(event.nativeEvent);
          if (chord !== 'Escape') bind(chord, { ...others, [action]: chord });
        };
        return (
          <>
            <button
              id={id}
              type="button"
              className="button grow"
              onClick={() => setListening(true)}
              onBlur={() => setListening(false)}
              onKeyDown={onKeyDown}
            >
              {isListening ? 'Press the keys…' : (shortcutOf(action) ?? <span className="dim">None</span>)}
            </button>
            <IconButton
              icon={X}
              label={`Remove the key for ${label}`}
              disabled={!boundChord(action)}
              onClick={() => bind('', { ...others, [action]: '' })}
            />
            <IconButton
              icon={RotateCcw}
              label={`Reset the key for ${label}`}
              disabled={own === undefined}
              onClick={() => bind(chordOf(action, {}, isMac), others)}
            />
          </>
        );
      }}
    </Setting>
  );
}

export function Keys(): ReactNode {
  return ACTION_IDS.map((action) => <Key key={action} action={action} />);
}
