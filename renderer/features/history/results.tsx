import { type ReactNode, useEffect, useRef } from 'react';
import { VList, type VListHandle } from 'virtua';
import type { Source } from '../../../shared/contract/history/inputs';
import { termsOf } from '../../../shared/contract/history/query';
import type { Hit, OutsideSession } from '../../../shared/contract/history/schemas';
import { dayAndTime } from '../../../shared/format/wording';
import { findProvider, useHost } from '../../shell/store';

/** A session or a hit, as the list shows it. */
export interface Item {
  id: string;
  source: Source;
  seq?: number;
  title: string;
  facts: string;
  snippet?: string;
  isLive?: boolean;
  /** Set on the first item of each workspace or folder. */
  heading?: string;
}

const factsOf = (provider: string, at: number, ...more: unknown[]): string =>
  [findProvider(provider)?.label ?? provider, dayAndTime(at), ...more].filter(Boolean).join(' · ');

export const sessionFacts = ({
  provider,
  updatedAt,
  model,
  permissions,
  account,
  isArchived,
}: OutsideSession): string => factsOf(provider, updatedAt, model, permissions, account, isArchived && 'archived');

export function sessionItems(sessions: OutsideSession[]): Item[] {
  const { workspaces } = useHost.getState();
  const groups = Map.groupBy(
    sessions,
    ({ workspaceId, cwd }) => workspaces.find(({ id }) => id === workspaceId) ?? cwd,
  );
  return [...groups].flatMap(([place, members]) =>
    members.map((session, at) => ({
      id: session.sessionId,
      source: { session: session.sessionId },
      title: session.title,
      facts: sessionFacts(session),
      isLive: session.live,
      heading: at > 0 ? undefined : typeof place === 'string' ? place : place.name,
    })),
  );
}

export const hitItems = (hits: Hit[]): Item[] =>
  hits.map(({ agentId, sessionId, seq, title, snippet, provider, at, cwd, isArchived }) => ({
    id: `${agentId ?? sessionId} ${seq}`,
    source: agentId ? { agent: agentId } : { session: sessionId },
    facts: factsOf(provider, at, agentId && (isArchived ? 'archived' : 'on the roster'), cwd),
    seq,
    title,
    snippet,
  }));

function highlighted(text: string, query: string): ReactNode[] {
  const terms = termsOf(query).map((term) =>
    term.replace(/[^\p{L}\p{N}\s]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`),
  );
  const parts = terms.length > 0 ? text.split(new RegExp(`(${terms.join('|')})`, 'iu')) : [text];
  return [...parts.entries()].map(([at, part]) => (at % 2 ? <mark key={at}>{part}</mark> : part));
}

interface Props {
  items: Item[];
  chosen: Item | undefined;
  query: string;
  onChoose(item: Item): void;
}

export function Results({ items, chosen, query, onChoose }: Props): ReactNode {
  const list = useRef<VListHandle>(null);
  const at = chosen ? items.findIndex(({ id }) => id === chosen.id) : -1;
  useEffect(() => void list.current?.scrollToIndex(Math.max(at, 0), { align: 'nearest' }), [at]);
  return (
    <VList ref={list} id="history-found" role="listbox" aria-label="Found" data={items}>
      {(item) => (
        <div key={item.id}>
          {item.heading !== undefined && <h3 className="truncate">{item.heading}</h3>}
          <button
            type="button"
            role="option"
            id={`found-${item.id}`}
            tabIndex={-1}
            aria-selected={item.id === chosen?.id}
            onClick={() => onChoose(item)}
          >
            <span className="row">
              <span className="grow truncate strong">{item.title}</span>
              {item.isLive && <span className="ok small">live</span>}
            </span>
            {item.snippet && <span>{highlighted(item.snippet, query)}</span>}
            <span className="dim small truncate" title={item.facts}>
              {item.facts}
            </span>
          </button>
        </div>
      )}
    </VList>
  );
}
