import './composer.css';
import { Paperclip } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { errorData } from '../../../shared/contract/errors';
import type { Offers } from '../../../shared/contract/providers/schemas';
import { useCanRun } from '../../shell/access';
import { menuItems, runAction, useIsOffered } from '../../shell/actions';
import { call, isLocal, isMac } from '../../shell/bridge';
import { ErrorText } from '../../ui/error-text';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { Files } from '../files/file-list';
import { Choices } from './choices';
import { attachFiles, changeDraft, loadDraft, sendDraft, useDrafts } from './drafts';
import { MessageBox } from './message-box';
import { Queue } from './queue';

const STEER_KEYS = isMac ? '⌘↩' : 'Ctrl+Enter';
const NOW_KEYS = isMac ? '⌥↩' : 'Alt+Enter';

/** By agent, why its last send or change of a setting failed. The failure can come while another tab is in front. */
const useErrors = create<Record<string, string | undefined>>(() => ({}));

function useOffers({ id, status, model }: Agent): Offers {
  const [offers, setOffers] = useState<Offers>({ models: [], commands: [] });
  // biome-ignore lint/correctness/useExhaustiveDependencies: an agent lists them as it starts, and again when its model changes
  useEffect(() => {
    // If this fails, the agent's `problem` already shows the reason.
    call('agent.offers', { agent: id }).then(setOffers, () => {});
  }, [id, status, model]);
  return offers;
}

export function Composer({ agent }: { agent: Agent }): ReactNode {
  const { id, status, can, requests } = agent;
  const picker = useRef<HTMLInputElement>(null);
  const { models, commands } = useOffers(agent);
  const hasText = useDrafts((drafts) => Boolean(drafts[id]?.text.trim()));
  const attachments = useDrafts((drafts) => drafts[id]?.attachments);
  const error = useErrors((errors) => errors[id]);
  useEffect(() => loadDraft(id), [id]);
  const canSend = useCanRun('agent.send', id);
  const canInterrupt = useIsOffered('interrupt', agent);
  const hasOnlySideRequests = requests.length > 0 && requests.every(({ isAside }) => isAside);
  const isBusy = !agent.mirror && (status === 'working' || (status === 'blocked' && !hasOnlySideRequests));

  const report = (work: Promise<unknown>): void => {
    useErrors.setState({ [id]: undefined });
    work.catch((failure: unknown) => useErrors.setState({ [id]: errorData(failure).message }));
  };
  const send = (how: 'queue' | 'steer' | 'now'): void =>
    void (hasText && report(sendDraft(id, isBusy ? how : 'queue')));
  const onEnter = ({ ctrlKey, metaKey, altKey }: KeyboardEvent): void =>
    send(altKey ? 'now' : ctrlKey || metaKey ? 'steer' : 'queue');
  const stop = (): void => void (isBusy && runAction('interrupt', { agent }));
  const otherSendItems = [
    ...(can.steer ? [{ label: 'Steer the running turn', shortcut: STEER_KEYS, run: () => send('steer') }] : []),
    { label: 'Interrupt and send first', shortcut: NOW_KEYS, run: () => send('now') },
  ];
  const more = [
    ...(isBusy && hasText ? otherSendItems : []),
    ...menuItems(['interrupt-and-drop', 'compact', 'review', 'new-session'], { agent }),
  ];

  if (!canSend) return <p className="composer dim small">{agent.host} does not allow messages from this host.</p>;
  return (
    <div className="composer">
      <Queue agent={agent} />
      <MessageBox agent={agent} commands={commands} onEnter={onEnter} onEscape={stop} />
      <Files
        paths={attachments}
        onRemove={(path) =>
          changeDraft(id, (draft) => ({ attachments: draft.attachments.filter((kept) => kept !== path) }))
        }
      />
      <ErrorText text={error} />
      <div className="row wrap controls">
        <Choices
          agent={agent}
          models={models}
          configure={(choices) => report(call('agent.configure', { agent: id, ...choices }))}
        />
        <div className="row sending">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              report(attachFiles(id, [...(target.files ?? [])]));
              target.value = '';
            }}
          />
          {!agent.mirror && isLocal(id) && (
            <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
          )}
          {more.length > 0 && <MenuButton label="More for this conversation" items={more} />}
          {isBusy && canInterrupt && (
            <button type="button" className="button" onClick={stop}>
              Stop <kbd>Esc</kbd>
            </button>
          )}
          <button type="button" className="button primary" disabled={!hasText} onClick={() => send('queue')}>
            {isBusy ? 'Queue' : 'Send'}
          </button>
        </div>
      </div>
    </div>
  );
}
