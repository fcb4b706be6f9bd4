import type { ReactElement, ReactNode, RefObject } from 'react';
import {
  cloneElement,
  createContext,
  type KeyboardEvent,
  type SyntheticEvent,
  use,
  useEffect,
  useMemo,
  useRef,
  useState,
} from 'react';
import { type CustomItemComponentProps, Virtualizer } from 'virtua';
import { focusedAgentId } from '../../shell/on-screen';
import { useHost } from '../../shell/store';
import { useLayout } from '../../shell/tabs';
import type { AgentRowProps } from './agent-row';
import { AgentRow } from './agent-row';
import type { RosterEntry } from './groups';

/** The height of a row with two lines. */
const ROW_PX = 50;
const BUFFER_PX = 400;
/** Up to this many agents, every row is mounted, so that a screen reader can read the whole roster in one go. */
const MAX_ALWAYS_MOUNTED = 100;

const Scroller = createContext<RefObject<HTMLDivElement | null>>({ current: null });

/** Up, Down, Home and End move between the rows of all lists. Each list keeps mounted the rows that these can reach. */
function moveAmongRows(event: KeyboardEvent<HTMLElement>): void {
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>('.agent > button:first-child')];
  const index = rows.indexOf(event.target as HTMLElement);
  const next = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (index < 0 || next === undefined) return;
  event.preventDefault();
  rows[next]?.focus();
}

/** Scrolls any number of `AgentList`s and their headings as one. */
export function AgentListScroller({ children }: { children: ReactNode }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the rows' buttons
    <div ref={scroller} className="workspaces" onKeyDown={moveAmongRows}>
      <div>
        <Scroller value={scroller}>{children}</Scroller>
      </div>
    </div>
  );
}

/** How far an element is from the top of the scroller's content. That changes when a list above it grows or shrinks. */
function useOffsetTop(element: RefObject<HTMLElement | null>): number {
  const scroller = use(Scroller);
  const [offset, setOffset] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(() => setOffset(element.current?.offsetTop ?? 0));
    for (const content of scroller.current?.children ?? []) observer.observe(content);
    return () => observer.disconnect();
  }, [element, scroller]);
  return offset;
}

/** Lets a row be the list item itself, with no wrapper between it and its list. */
function Item({ children, style, ref }: CustomItemComponentProps): ReactNode {
  return cloneElement(children as ReactElement<AgentRowProps>, { style, ref });
}

/** Mounts only the rows in view, and those that the keyboard can reach next. */
function VirtualAgentList({ entries }: { entries: RosterEntry[] }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const offsetTop = useOffsetTop(element);
  const indexes = useMemo(() => new Map(entries.map(({ agentId }, index) => [agentId, index])), [entries]);
  const current = useLayout((layout) => indexes.get(focusedAgentId(layout) ?? ''));
  // The row that was last focused or dragged. Unmounting it would drop the focus, or end the drag.
  const [touchedId, setTouchedId] = useState('');
  const onTouched = ({ target }: SyntheticEvent): void =>
    setTouchedId((target as Element).closest<HTMLElement>('.agent')?.dataset.id ?? '');
  const touched = indexes.get(touchedId) ?? 0;
  const reachable = [0, entries.length - 1, current ?? 0, Math.max(0, touched - 1), touched, touched + 1];
  return (
    <div ref={element} onFocusCapture={onTouched} onDragStartCapture={onTouched}>
      <Virtualizer
        as="ul"
        item={Item}
        data={entries}
        itemSize={ROW_PX}
        bufferSize={BUFFER_PX}
        scrollRef={use(Scroller)}
        startMargin={offsetTop}
        keepMounted={reachable}
      >
        {(entry, index) => <AgentRow key={entry.agentId} {...entry} position={index + 1} count={entries.length} />}
      </Virtualizer>
    </div>
  );
}

/** A short roster is a plain list, which is drawn without being measured first. */
export function AgentList({ entries }: { entries: RosterEntry[] }): ReactNode {
  const isLong = useHost(({ agents }) => agents.size > MAX_ALWAYS_MOUNTED);
  if (isLong) return <VirtualAgentList entries={entries} />;
  return (
    <ul>
      {entries.map((entry, index) => (
        <AgentRow key={entry.agentId} {...entry} position={index + 1} count={entries.length} />
      ))}
    </ul>
  );
}
