// The set-up commands as a form: proposed on first use, and changed later.
import './setup.css';
import { Fragment, type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import { MusterError } from '../../../shared/contract/errors';
import type { Setup, SetupLines } from '../../../shared/contract/worktrees/schemas';
import { describeMissingTools, SETUP_LINES, setupLines } from '../../../shared/format/setup-lines';
import { call } from '../../shell/bridge';
import { useUnsent } from '../../shell/use-unsent';
import { Select } from '../../ui/field';
import { useLoaded } from '../../ui/use-loaded';

type Line = (typeof SETUP_LINES)[number];

const PLACES = [
  ['muster', 'Keep it in Muster'],
  ['file', 'Write .muster/workspace.yml'],
  ['none', 'Use no set-up'],
] as const;

const HINTS: Record<Line, string> = {
  copy: 'Ignored files that a worktree needs',
  setup: 'Runs before an agent starts',
  check: 'Must pass before a landing',
  run: 'The Run button',
  teardown: 'Runs before a worktree is removed',
  timeout: '30m',
  sandbox: 'What checks and sandboxed agents may reach, such as ports: [5432]',
};
const NEVER_PROPOSED: Line[] = ['teardown', 'timeout', 'sandbox'];

/** Only what the user has changed, so that the other lines follow the workspace. */
interface Draft {
  edits: SetupLines;
  place: (typeof PLACES)[number][0];
}

export interface SetupForm {
  workspaceId: string;
  /** Absent until it has loaded. */
  setup?: Setup;
  error?: string;
  lines: SetupLines;
  place: Draft['place'];
  change(part: Partial<Draft>): void;
  edit(lines: SetupLines): void;
  /** Discards what was typed. */
  clear(): void;
  /** Reads the set-up again once the call has ended, since it may have changed the set-up or been refused for it. */
  reloadAfter<Result>(changing: Promise<Result>): Promise<Result>;
  save(): Promise<void>;
  /** Saves the proposal that is on show. Call it before making a worktree. */
  acceptProposal(): Promise<void>;
}

export function useSetupForm(workspaceId: string): SetupForm {
  const [count, setCount] = useState(0);
  const loaded = useLoaded(`${workspaceId} ${count}`, () => call('setup.read', { workspaceId }));
  const { value: setup, error } = loaded.key?.startsWith(`${workspaceId} `)
    ? loaded
    : { value: undefined, error: undefined };
  const [{ edits, place }, change, clear] = useUnsent<Draft>(`setup ${workspaceId}`, { edits: {}, place: 'muster' });
  const lines = { ...setupLines(setup?.file ?? setup?.proposal?.file), ...edits };
  const reloadAfter = <Result,>(changing: Promise<Result>): Promise<Result> =>
    changing.finally(() => setCount((before) => before + 1));
  const save = async (): Promise<void> => {
    const input = { workspaceId, digest: setup?.digest ?? '', toFile: place === 'file' };
    await reloadAfter(call('setup.save', { ...input, lines: place === 'none' ? {} : lines }));
    clear();
  };
  const acceptProposal = async (): Promise<void> => {
    if (setup?.proposal) return save();
    // Enter can come before the proposal is on show, and must neither accept it nor skip it.
    if (!setup && (await call('setup.read', { workspaceId })).proposal)
      throw new MusterError('unconfirmed', 'Look over the proposed set-up, and start again.');
  };
  const edit = (typed: SetupLines): void => change({ edits: { ...edits, ...typed } });
  return { workspaceId, setup, error, lines, place, change, edit, clear, reloadAfter, save, acceptProposal };
}

interface FieldsProps {
  form: SetupForm;
  /** Also shows the lines that Muster never proposes. */
  hasAllLines?: boolean;
  /** By default Enter submits the dialog. */
  onEnter?(): void;
}

export function SetupFields({ form, hasAllLines, onEnter }: FieldsProps): ReactNode {
  const id = useId();
  const { setup, lines, place, edit } = form;
  if (place === 'none') return <p className="dim small">New worktrees get only the files that are committed.</p>;
  const shown = SETUP_LINES.filter((line) => hasAllLines || lines[line] || !NEVER_PROPOSED.includes(line));
  const missing = (setup?.proposal?.missingTools ?? []).filter((tool) =>
    Object.values(lines).some((text) => text.split(/[\s(]/).includes(tool)),
  );
  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (onEnter) onEnter();
    else event.currentTarget.form?.requestSubmit();
  };
  return (
    <>
      <div className="commands">
        {shown.map((line) => (
          <Fragment key={line}>
            <label className="dim small" htmlFor={id + line}>
              {line}
            </label>
            <textarea
              id={id + line}
              className="mono"
              spellCheck={false}
              placeholder={HINTS[line]}
              title={HINTS[line]}
              value={lines[line]}
              onChange={({ target }) => edit({ [line]: target.value })}
              onKeyDown={onKeyDown}
            />
          </Fragment>
        ))}
      </div>
      {missing.length > 0 && <p className="warn small">{describeMissingTools(missing)}</p>}
    </>
  );
}

export function SetupPlace({ form: { place, change } }: { form: SetupForm }): ReactNode {
  return (
    <div className="setup-place">
      <Select
        label="Keep the set-up"
        value={place}
        choices={[...PLACES]}
        onChange={(chosen) => change({ place: chosen as Draft['place'] })}
      />
    </div>
  );
}
