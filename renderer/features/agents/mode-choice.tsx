import type { ReactNode } from 'react';
import { MODE_LABELS, type Mode } from '../../../shared/contract/agents/constants';
import { Choice } from '../../ui/field';
import { SandboxAdvice, useSandboxStatus } from './sandbox-status';

export const MODE_HINTS: Record<Mode, string> = {
  ask: 'It asks before it edits a file or runs a command.',
  edits: 'It edits files without asking, and asks before other steps.',
  auto: 'Its provider decides which steps need your approval.',
  plan: 'It reads and makes a plan, and changes nothing.',
  sandbox: 'It works without asking, kept to its folder and away from your secrets and services.',
  full: 'With full access the agent runs any command and changes any file without asking.',
};

interface Props {
  label?: string;
  modes: Mode[];
  mode: Mode;
  /** The agent runs on another machine, which alone knows whether it has a sandbox. */
  isElsewhere?: boolean;
  /** The provider's CLI is too old for the sandbox. */
  isTooOld?: boolean;
  onChange(mode: Mode): void;
}

export function ModeChoice({ label = 'Permissions', modes, mode, isElsewhere, isTooOld, onChange }: Props): ReactNode {
  const hasSandbox = (useSandboxStatus().isAvailable || isElsewhere) && !isTooOld;
  return (
    <Choice
      label={label}
      value={mode}
      choices={modes.map((id) =>
        id === 'sandbox' && !hasSandbox ? [id, `${MODE_LABELS[id]} (not available)`, true] : [id, MODE_LABELS[id]],
      )}
      onChange={(id) => onChange(id as Mode)}
    />
  );
}

export function ModeHint({ mode }: { mode: Mode }): ReactNode {
  return <p className={`${mode === 'full' ? 'bad' : 'dim'} small`}>{MODE_HINTS[mode]}</p>;
}

/** Goes under a `ModeChoice` for an agent on this machine. */
export function ModeNotes({ mode }: { mode: Mode }): ReactNode {
  return (
    <>
      <ModeHint mode={mode} />
      <SandboxAdvice />
    </>
  );
}
