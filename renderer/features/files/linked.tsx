import { Children, createContext, type ReactNode, use } from 'react';
import { filePlaces } from '../../../shared/util/files';
import { isLocal } from '../../shell/bridge';
import { openPlace } from './open';

/** More would slow a long output down, and nobody follows them all. */
const MAX_LINKS = 200;

/** The agent in whose folder the files are that its text names. */
export const Speaker = createContext<string | undefined>(undefined);

export function PlaceLink({ path, line, children }: { path: string; line?: number; children: ReactNode }): ReactNode {
  const agentId = use(Speaker);
  if (!agentId || !isLocal(agentId)) return children;
  return (
    <button type="button" className="place" title={`Open ${path}`} onClick={() => openPlace(agentId, path, line)}>
      {children}
    </button>
  );
}

function linked(text: string): ReactNode[] {
  const places = filePlaces(text).slice(0, MAX_LINKS);
  const parts = places.flatMap(({ path, line, start, end }, at) => [
    text.slice(places[at - 1]?.end, start),
    <PlaceLink key={start} path={path} line={line}>
      {text.slice(start, end)}
    </PlaceLink>,
  ]);
  return [...parts, text.slice(places.at(-1)?.end)];
}

/** Makes each `file:line` in its own text a link. */
export function Linked({ children }: { children?: ReactNode }): ReactNode {
  return Children.map(children, (child) => (typeof child === 'string' ? linked(child) : child));
}
