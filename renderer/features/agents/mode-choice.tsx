import type { ReactNode } from 'react';
import { MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import { Choice } from '../../ui/field';

export function ModeChoice({
  label = 'Permissions',
  modes,
  mode,
  onChange,
}: {
  label?: string;
  modes: Mode[];
  mode: Mode;
  onChange(mode: Mode): void;
}): ReactNode {
  return (
    <Choice
      label={label}
      value={mode}
      choices={modes.map((id) => [id, MODE_LABELS[id]])}
      onChange={(id) => onChange(id as Mode)}
    />
  );
}

export function FullAccessWarning({ mode }: { mode: Mode }): ReactNode {
  return (
    mode === 'full' && (
      <p className="bad small">With full access the agent runs any command and changes any file without asking.</p>
    )
  );
}
