import type { ReactNode } from 'react';
import type { AgentFileInfo, TeamFile } from '../../../shared/contract/teams/schemas';
import { excerpt, listed } from '../../../shared/util/text';
import { Choice } from '../../ui/field';

/** Shows a file's description or its error, and the access that the user confirms by starting it. */
export function FileFacts({ file: { path, description, problem, wants } }: { file: TeamFile }): ReactNode {
  if (problem) return <p className="bad small selectable">{problem}</p>;
  return (
    <>
      <p className="dim small selectable" title={path}>
        {description ? excerpt(description) : path}
      </p>
      {wants.length > 0 && (
        <p className="card attention small">This file asks for {listed(wants, 40)}. Starting it confirms that.</p>
      )}
    </>
  );
}

interface Props {
  files: AgentFileInfo[];
  chosen: AgentFileInfo | undefined;
  onChange(file: AgentFileInfo | undefined): void;
}

export function FileChoice({ files, chosen, onChange }: Props): ReactNode {
  return (
    files.length > 0 && (
      <Choice
        label="Agent file"
        value={chosen?.path ?? ''}
        choices={[
          ['', 'None'],
          ...files.map(({ path, name, problem }) => [path, problem ? `${name} (has an error)` : name] as const),
        ]}
        onChange={(wanted) => onChange(files.find(({ path }) => path === wanted))}
      />
    )
  );
}
