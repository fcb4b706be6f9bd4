import './history.css';
import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { MAX_QUERY_CHARS, termsOf } from '../../../shared/contract/history/query';
import { call } from '../../shell/bridge';
import { openDialog } from '../../shell/dialogs';
import { findAgent, useAgent, useHost } from '../../shell/store';
import { setTabControls } from '../../shell/tab-controls';
import { dismissTab, showAgent } from '../../shell/tabs';
import { useUnsent } from '../../shell/use-unsent';
import { Button } from '../../ui/button';
import { Select } from '../../ui/field';
import { focusSoon } from '../../ui/focus';
import { IconButton } from '../../ui/icon-button';
import { PERIODS, startOf } from '../../ui/periods';
import { useLoaded } from '../../ui/use-loaded';
import { exportTranscript } from './export';
import { Reader } from './reader';
import { hitItems, type Item, Results, sessionFacts, sessionItems } from './results';
import { HISTORY_TAB, pickResult, usePickedResult } from './search';
import { useIndexing } from './use-indexing';

const MAX_SESSIONS = 5000;
const MAX_HITS = 200;

const BLANK_QUERY = { text: '', cwd: '', provider: '', days: '' };

function Preview({ item: { source, seq, title, facts } }: { item: Item }): ReactNode {
  const { value: session } = useLoaded('', async () => ('session' in source ? call('history.get', source) : undefined));
  const agentId = 'agent' in source ? source.agent : undefined;
  const isOnRoster = useAgent(agentId) !== undefined;
  const goTo = async (id: string, operationId: string): Promise<void> => {
    if (!isOnRoster) await call('archive.restore', { archive: id, operationId });
    showAgent(id);
  };
  const adopt = (sessionId: string): void =>
    openDialog({ kind: 'new-agent', session: sessionId, provider: session?.provider });
  return (
    <section className="reading" aria-label={`Transcript of ${title}`}>
      <header className="row">
        <div className="grow">
          <h3 className="truncate" title={title}>
            {title}
          </h3>
          <p className="dim small truncate selectable" title={session && `${session.cwd}\n${session.sessionId}`}>
            {session ? sessionFacts(session) : facts}
          </p>
        </div>
        {session?.isReadable !== false && <Button run={() => exportTranscript(source, title)}>Export</Button>}
        {session?.live && (
          <Button run={async () => showAgent((await call('history.mirror', { session: session.sessionId })).id)}>
            Watch
          </Button>
        )}
        {session && (
          <Button variant="button primary" run={() => adopt(session.parentId ?? session.sessionId)}>
            Continue in Muster
          </Button>
        )}
        {agentId && (
          <Button variant="button primary" run={(operationId) => goTo(agentId, operationId)}>
            {isOnRoster ? 'Go to the agent' : 'Restore the agent'}
          </Button>
        )}
      </header>
      <Reader source={source} seq={seq} />
    </section>
  );
}

export function HistoryTab(): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const providers = useHost((host) => host.providers);
  const [query, keepQuery] = useUnsent('history search', BLANK_QUERY, (kept) => Object.values(kept).some(Boolean));
  const { picked } = usePickedResult();
  const changeQuery = (change: Partial<typeof query>): void => {
    keepQuery(change);
    pickResult(undefined);
  };
  const paste = useEffectEvent((pasted: string) =>
    changeQuery({ text: (query.text + pasted).slice(0, MAX_QUERY_CHARS) }),
  );
  const { progress, round } = useIndexing();
  const input = useRef<HTMLInputElement>(null);
  useEffect(
    () => setTabControls(HISTORY_TAB, { find: () => input.current?.select(), paste: (pasted) => paste(pasted) }),
    [],
  );
  const { text, cwd, provider, days } = query;
  const isSearch = termsOf(text).length > 0;
  const { value: items, error } = useLoaded(JSON.stringify([query, round]), async () => {
    const filters = { cwd: cwd || undefined, provider: provider || undefined, since: startOf(days) };
    return isSearch
      ? hitItems(await call('history.search', { ...filters, text, limit: MAX_HITS }))
      : sessionItems(await call('history.list', { ...filters, limit: MAX_SESSIONS }));
  });
  const chosen = picked ?? items?.[0];
  const step = (event: KeyboardEvent): void => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = by && items?.[items.findIndex(({ id }) => id === chosen?.id) + by];
    if (by) event.preventDefault();
    if (next) pickResult(next);
    if (event.key !== 'Enter' || event.nativeEvent.isComposing || !chosen) return;
    event.preventDefault();
    if ('agent' in chosen.source && findAgent(chosen.source.agent)) showAgent(chosen.source.agent);
    else void focusSoon('.reading .primary');
  };
  const nothing = isSearch
    ? 'Nothing matches.'
    : "No sessions were made outside Muster. Type to search your agents' transcripts too.";
  const isTruncated = items?.length === (isSearch ? MAX_HITS : MAX_SESSIONS);
  return (
    <section className="history stack" aria-label="History">
      <div className="row">
        <h2>History</h2>
        <input
          ref={input}
          data-focus
          role="combobox"
          aria-expanded={Boolean(items?.length)}
          aria-controls={items?.length ? 'history-found' : undefined}
          aria-activedescendant={chosen && `found-${chosen.id}`}
          aria-label="Search every transcript"
          placeholder='Search every transcript: words, "a phrase", part of a name or a path'
          maxLength={MAX_QUERY_CHARS}
          value={text}
          onChange={({ target }) => changeQuery({ text: target.value })}
          onKeyDown={step}
        />
        <IconButton icon={X} label="Close the history" onClick={() => dismissTab(HISTORY_TAB)} />
      </div>
      <div className="row wrap filters">
        <Select
          label="Workspace"
          value={cwd}
          choices={[['', 'Every folder'], ...workspaces.map(({ path, name }) => [path, name] as const)]}
          onChange={(path) => changeQuery({ cwd: path })}
        />
        <Select
          label="Provider"
          value={provider}
          choices={[
            ['', 'Every provider'],
            ...providers.flatMap(({ id, label, can }) => (can.transcript ? [[id, label] as const] : [])),
          ]}
          onChange={(id) => changeQuery({ provider: id })}
        />
        <Select label="Time" value={days} choices={PERIODS} onChange={(period) => changeQuery({ days: period })} />
        <span className="grow dim small">{isTruncated && `These are the newest ${items.length}.`}</span>
        {progress !== undefined && (
          <label className="row dim small nowrap">
            Indexing, newest first <progress value={progress} />
          </label>
        )}
      </div>
      <div className="halves">
        <div className="found">
          {items?.length ? (
            <Results items={items} chosen={chosen} query={text} onChoose={pickResult} />
          ) : (
            <p className="empty">{error ?? (items && progress === undefined ? nothing : 'Looking…')}</p>
          )}
        </div>
        {chosen && <Preview key={chosen.id} item={chosen} />}
      </div>
    </section>
  );
}
