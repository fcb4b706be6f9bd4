import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { Changes } from '../../../shared/contract/review/schemas';
import { call } from '../../shell/bridge';
import { ErrorText } from '../../ui/error-text';
import { Choice } from '../../ui/field';
import { FileView } from './file-view';

export interface Column {
  name: string;
  agent: string;
  changes: Pick<Changes, 'from' | 'to'> & Partial<Pick<Changes, 'files'>>;
  heading?: ReactNode;
  /** Why its changes cannot be read. */
  problem?: string;
}

export const changesOf = (agent: string): Promise<Changes> => call('review.changes', { agent, scope: 'base' });

/** By comparison, the file that the user chose. It is kept outside the view, which unmounts behind another tab. */
const useChosenPaths = create<Record<string, string | undefined>>(() => ({}));

interface Props {
  /** Names the comparison. */
  id: string;
  columns: Column[];
  paths: string[];
  error?: string;
}

/** One file's changes by several agents, side by side. */
export function Columns({ id, columns, paths, error }: Props): ReactNode {
  const chosen = useChosenPaths((all) => all[id] ?? '');
  const path = paths.includes(chosen) ? chosen : paths[0];
  return (
    <>
      <ErrorText text={error} />
      {path && (
        <div>
          <Choice
            label="File"
            value={path}
            choices={paths.map((each) => [each, each])}
            onChange={(each) => useChosenPaths.setState({ [id]: each })}
          />
        </div>
      )}
      <div className="columns">
        {columns.length === 0 && !error && <p className="empty grow">Reading the changes…</p>}
        {columns.map(({ name, agent, changes: { from, to, files }, heading, problem }) => {
          const file = files?.find((each) => each.path === path || each.oldPath === path);
          return (
            <section key={name} aria-label={name}>
              <header className="stack">
                <h3 className="truncate">{name}</h3>
                {heading}
              </header>
              {path && (file || !files) ? (
                <FileView
                  key={path}
                  range={{ agent, from, to, path: file?.path ?? path, oldPath: file?.oldPath }}
                  stamp={from + to}
                />
              ) : (
                <p className="empty">
                  {problem ?? (path ? 'It has not changed this file.' : 'No changes against its base.')}
                </p>
              )}
            </section>
          );
        })}
      </div>
    </>
  );
}
