import { focusSoon } from '../../ui/focus';
import './history.css';
import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { MAX_QUERY_CHARS, termsOf } from '../../../shared/contract/history/query';
import { call } from '../../shell/bridge';
import { Dialog } from '../../shell/dialog';
import { closeDialog, openDialog } from '../../shell/dialogs';
import { useAgent, useHost } from '../../shell/store';
import { showAgent } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Select } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { PERIODS, startOf } from '../../ui/periods';
import { useLoaded } from '../../ui/use-loaded';
import { exportTranscript } from './export';
import { Reader } from './reader';
import { Found, hitItems, type Item, sessionFacts, sessionItems } from './results';
import { useIndexing } from './use-indexing';

const MOST_SESSIONS = 5000;
const MOST_HITS = 200;

function leaveFor(agentId: string): void {
  closeDialog('history');
  showAgent(agentId);
}

function Reading({ item: { source, seq, title, facts } }: { item: Item }): ReactNode {
  const { value: session } = useLoaded('', async () => ('session' in source ? call('history.get', source) : undefined));
  const agentId = 'agent' in source ? source.agent : undefined;
  const isOnRoster = useAgent(agentId) !== undefined;
  const goTo = async (id: string, operationId: string): Promise<void> => {
    if (!isOnRoster) await call('archive.restore', { archive: id, operationId });
    leaveFor(id);
  };
  const adopt = (sessionId: string): void => {
    closeDialog();
    openDialog({ kind: 'new-agent', session: sessionId, provider: session?.provider });
  };
  return (
    <section className="reading" aria-label={`Transcript of ${title}`}>
      <header className="row">
        <div className="grow">
          <h3 className="cut" title={title}>
            {title}
          </h3>
          <p className="dim small cut selectable" title={session && `${session.cwd}\n${session.sessionId}`}>
            {session ? sessionFacts(session) : facts}
          </p>
        </div>
        {session?.isReadable !== false && <Button run={() => exportTranscript(source, title)}>Export</Button>}
        {session?.live && (
          <Button run={async () => leaveFor((await call('history.mirror', { session: session.sessionId })).id)}>
            Watch
          </Button>
        )}
        {session && (
          <Button look="button primary" run={() => adopt(session.parentId ?? session.sessionId)}>
            Continue in Muster
          </Button>
        )}
        {agentId && (
          <Button look="button primary" run={(operationId) => goTo(agentId, operationId)}>
            {isOnRoster ? 'Go to the agent' : 'Restore the agent'}
          </Button>
        )}
      </header>
      <Reader source={source} seq={seq} />
    </section>
  );
}

export function HistoryDialog(): ReactNode {
  const { workspaces, providers } = useHost();
  const [wanted, setWanted] = useState({ text: '', cwd: '', provider: '', days: '' });
  const [picked, setPicked] = useState<Item>();
  const { share, round } = useIndexing();
  const change = (part: Partial<typeof wanted>): void => {
    setWanted({ ...wanted, ...part });
    setPicked(undefined);
  };
  const { text, cwd, provider, days } = wanted;
  const isSearch = termsOf(text).length > 0;
  const { value: items, error } = useLoaded(JSON.stringify([wanted, round]), async () => {
    const filters = { cwd: cwd || undefined, provider: provider || undefined, since: startOf(days) };
    return isSearch
      ? hitItems(await call('history.search', { ...filters, text, limit: MOST_HITS }))
      : sessionItems(await call('history.list', { ...filters, limit: MOST_SESSIONS }));
  });
  const chosen = picked ?? items?.[0];
  const step = (event: KeyboardEvent): void => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = by && items?.[items.findIndex(({ id }) => id === chosen?.id) + by];
    if (by) event.preventDefault();
    if (next) setPicked(next);
    if (event.key !== 'Enter' || event.nativeEvent.isComposing || !chosen) return;
    event.preventDefault();
    if ('agent' in chosen.source) leaveFor(chosen.source.agent);
    else void focusSoon('.reading .primary');
  };
  const nothing = isSearch
    ? 'Nothing matches.'
    : "No sessions were made outside Muster. Type to search your agents' transcripts too.";
  const isCut = items?.length === (isSearch ? MOST_HITS : MOST_SESSIONS);
  return (
    <Dialog title="History" className="history" isTitleHidden>
      <div className="row">
        <h2>History</h2>
        <input
          data-focus
          role="combobox"
          aria-expanded={Boolean(items?.length)}
          aria-controls={items?.length ? 'history-found' : undefined}
          aria-activedescendant={chosen && `found-${chosen.id}`}
          aria-label="Search every transcript"
          placeholder='Search every transcript: words, "a phrase", part of a name or a path'
          maxLength={MAX_QUERY_CHARS}
          value={text}
          onChange={({ target }) => change({ text: target.value })}
          onKeyDown={step}
        />
        <IconButton icon={X} label="Close the history" onClick={() => closeDialog()} />
      </div>
      <div className="row filters">
        <Select
          label="Workspace"
          value={cwd}
          choices={[['', 'Every folder'], ...workspaces.map(({ path, name }) => [path, name] as const)]}
          onChange={(path) => change({ cwd: path })}
        />
        <Select
          label="Provider"
          value={provider}
          choices={[
            ['', 'Every provider'],
            ...providers.flatMap(({ id, label, can }) => (can.transcript ? [[id, label] as const] : [])),
          ]}
          onChange={(id) => change({ provider: id })}
        />
        <Select label="Time" value={days} choices={PERIODS} onChange={(period) => change({ days: period })} />
        <span className="grow dim small">{isCut && `These are the newest ${items.length}.`}</span>
        {share !== undefined && (
          <label className="row dim small nowrap">
            Indexing, newest first <progress value={share} />
          </label>
        )}
      </div>
      <div className="halves">
        <div className="found">
          {items?.length ? (
            <Found items={items} chosen={chosen} query={text} onChoose={setPicked} />
          ) : (
            <p className="empty">{error ?? (items && share === undefined ? nothing : 'Looking…')}</p>
          )}
        </div>
        {chosen && <Reading key={chosen.id} item={chosen} />}
      </div>
    </Dialog>
  );
}
