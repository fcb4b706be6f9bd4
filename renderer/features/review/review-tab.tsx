import { ChevronDown, ChevronLeft, ChevronRight, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Undone } from '../../../shared/contract/checkpoints/schemas';
import type { Changes, Hunk } from '../../../shared/contract/review/schemas';
import { changesProblem } from '../../../shared/format/work-wording';
import { counted } from '../../../shared/util/text';
import { call, isLocal } from '../../shell/bridge';
import { savedState, saveState, useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { Tick } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { attempt, showToast } from '../../ui/toasts';
import { openFile } from '../files/open';
import { askForReview, stepTurn } from '../landing/operations';
import { CommentBox, type Comments, Orphans, useComments } from './comments';
import { FileView } from './file-view';
import { moveAmongLines } from './keyboard';
import { ScopeChoice } from './scope-choice';
import { changeReview, closeReview, finishReview, markViewed, type ReviewedFile, shownFile, useChanges } from './store';

interface FileProps {
  agentId: string;
  changes: Changes;
  file: ReviewedFile;
  isSplit: boolean;
  comments: Comments;
  onReverted(reverted: Undone): void;
}

function factsOf({ status, oldPath, oldMode, mode }: ReviewedFile): string {
  const modes = (status === 'changed' || status === 'renamed') && oldMode !== mode && `mode ${oldMode} → ${mode}`;
  return [oldPath ? `renamed from ${oldPath}` : status !== 'changed' && status, modes].filter(Boolean).join(', ');
}

function FileReview({ agentId, changes, file, isSplit, comments, onReverted }: FileProps): ReactNode {
  const { from, to, root, files } = changes;
  const { path, oldPath, status, isViewed } = file;
  const range = { agent: agentId, from, to, path, oldPath };
  const at = files.indexOf(file);
  const step = (by: number) => (): void => changeReview(agentId, { path: files.at((at + by) % files.length)?.path });
  const revert = ({ lines: _, ...hunk }: Hunk, operationId: string): Promise<void> =>
    call('review.revert', { ...range, hunk, operationId }).then(onReverted);
  return (
    <>
      <div className="row bar">
        <IconButton icon={ChevronLeft} label="Previous file" data-repeats onClick={step(-1)} />
        <span className="dim small nowrap">
          {at + 1} of {files.length}
        </span>
        <IconButton icon={ChevronRight} label="Next file" data-repeats onClick={step(1)} />
        <h3 className="grow cut mono" title={path}>
          {path} <span className="dim">{factsOf(file)}</span>
        </h3>
        {status !== 'deleted' && isLocal(agentId) && (
          <Button look="text-button" title="Open in the editor" run={() => openFile(`${root}/${path}`)}>
            Open
          </Button>
        )}
        {isLocal(agentId) && (
          <Button
            look="text-button"
            run={(operationId) => call('review.revert', { ...range, operationId }).then(onReverted)}
          >
            Revert file
          </Button>
        )}
        <Tick label="Viewed" isOn={isViewed} onChange={(isOn) => attempt(markViewed(agentId, file, isOn))} />
      </div>
      <FileView
        key={path}
        range={range}
        isSplit={isSplit}
        stamp={file.oldId + file.id}
        onRevert={isLocal(agentId) ? revert : undefined}
        onComment={(line) => comments.start(file, line)}
        below={(line) => <CommentBox comment={comments.on(path, line)} comments={comments} />}
      />
    </>
  );
}

/** An agent's changes, one file at a time, in the place of its terminal or chat. */
export function ReviewPane({ agent, isFocused }: { agent: Agent; isFocused: boolean }): ReactNode {
  const { id, name } = agent;
  const review = useChanges(agent);
  const { changes, scope, error } = review;
  const file = shownFile(review);
  // A file that the agent adds must not take the place of the one being read.
  useEffect(() => void (file && changeReview(id, { path: file.path })), [id, file]);
  const comments = useComments(id, changes);
  const providers = useHost((host) => host.providers);
  const layout = useHost(() => savedState<{ layout: 'unified' | 'split' }>('review').layout ?? 'unified');
  const [revert, setRevert] = useState<number>();
  const [reviewer, ...otherReviewers] = providers
    .filter(({ modes }) => modes.includes('plan'))
    .sort((a, b) => Number(a.id === agent.provider) - Number(b.id === agent.provider))
    .map(({ id: provider, label }) => ({
      label: `Ask ${label} to review`,
      run: () => attempt(askForReview({ agent: id, provider, scope })),
    }));
  const finish = async (): Promise<void> => {
    if (comments.all.length > 0) showToast(`Sent ${counted(await comments.send(), 'comment')} to ${name}.`);
    if (changes && typeof scope !== 'number' && !agent.host) await finishReview(id, changes);
    else closeReview(id);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.repeat) void attempt(finish());
    else moveAmongLines(event);
  };
  const pane = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isFocused && !pane.current?.contains(document.activeElement)) pane.current?.focus();
  }, [isFocused]);
  return (
    <section ref={pane} className="review" aria-label={`Review of ${name}`} tabIndex={-1} onKeyDown={onKeyDown}>
      <div className="row bar">
        <h2 className="small">Changes</h2>
        <ScopeChoice agent={agent} scope={scope} />
        <span className="grow" />
        <Segments
          label="Layout"
          value={layout}
          choices={[
            ['unified', 'Unified'],
            ['split', 'Split'],
          ]}
          onChange={(chosen) => saveState('review', { layout: chosen })}
        />
        <IconButton icon={X} label="Close the review" onClick={() => closeReview(id)} />
      </div>
      <div className="shown">
        {changes && file ? (
          <FileReview
            agentId={id}
            changes={changes}
            file={file}
            comments={comments}
            isSplit={layout === 'split'}
            onReverted={({ checkpoint }) => setRevert(checkpoint)}
          />
        ) : (
          <p className="empty">
            {changesProblem(agent) ?? error ?? (changes ? 'No changes.' : 'Reading the changes…')}
          </p>
        )}
      </div>
      <Orphans comments={comments} />
      <div className="row bar">
        {file && reviewer && !agent.host && (
          <>
            <Button look="text-button" run={reviewer.run}>
              {reviewer.label}
            </Button>
            <MenuButton label="Other reviewers" icon={ChevronDown} items={otherReviewers} />
          </>
        )}
        {revert !== undefined && (
          <Button
            look="text-button"
            run={(operationId) =>
              stepTurn(id, 'undo', { checkpoint: revert, operationId }).then(() => setRevert(undefined))
            }
          >
            Undo the revert
          </Button>
        )}
        <span className="grow dim small cut">
          {file && comments.all.length === 0 && 'To comment, click a line number, or press Down and Enter'}
        </span>
        <Button look="button primary" title="Ctrl+Enter" run={finish}>
          {comments.all.length > 0 ? `Send ${counted(comments.all.length, 'comment')}` : 'Finish review'}
        </Button>
      </div>
    </section>
  );
}
