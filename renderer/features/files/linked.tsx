import { Children, createContext, type ReactNode, use } from 'react';
import { filePlaces } from '../../../shared/util/files';
import { isLocal } from '../../shell/bridge';
import { openAgentFile } from './open';

/** More links would make a long output slow to render. */
const MAX_LINKS = 200;

/** The id of the agent whose folder the paths in a text are relative to. */
export const LinkAgent = createContext<string | undefined>(undefined);

export function FileLink({ path, line, children }: { path: string; line?: number; children: ReactNode }): ReactNode {
  const agentId = use(LinkAgent);
  if (!agentId || !isLocal(agentId)) return children;
  return (
    <button
      type="button"
      className="link-button"
      title={`Open ${path}`}
      onClick={() => openAgentFile(agentId, path, line)}
    >
      {children}
    </button>
  );
}

function linked(text: string): ReactNode[] {
  const places = filePlaces(text).slice(0, MAX_LINKS);
  const parts = places.flatMap(({ path, line, start, end }, at) => [
    text.slice(places[at - 1]?.end, start),
    <FileLink key={start} path={path} line={line}>
      {text.slice(start, end)}
    </FileLink>,
  ]);
  return [...parts, text.slice(places.at(-1)?.end)];
}

/** Turns each `file:line` in its string children into a link. */
export function Linked({ children }: { children?: ReactNode }): ReactNode {
  return Children.map(children, (child) => (typeof child === 'string' ? linked(child) : child));
}
