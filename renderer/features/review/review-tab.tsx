import { ChevronDown, ChevronLeft, ChevronRight, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Undone } from '../../../shared/contract/checkpoints/schemas';
import type { Changes, Hunk } from '../../../shared/contract/review/schemas';
import { changesProblem } from '../../../shared/format/work-wording';
import { counted } from '../../../shared/util/text';
import { canRun, useCanRun } from '../../shell/access';
import { call, isLocal } from '../../shell/bridge';
import { savedState, saveState, useAgent, useHost } from '../../shell/store';
import type { TabViewProps } from '../../shell/tab-kinds';
import { Button } from '../../ui/button';
import { Checkbox } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { MenuButton } from '../../ui/menu';
import { Segments } from '../../ui/segments';
import { attempt, showToast } from '../../ui/toasts';
import { showNewAgent } from '../agents/operations';
import { setLastRevert, startUndo, useLastReverts } from '../checkpoints/undo';
import { openFile } from '../files/open';
import { CommentBox, type Comments, OrphanedComments, useComments } from './comments';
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
}

function factsOf({ status, oldPath, oldMode, mode }: ReviewedFile): string {
  const modes = (status === 'changed' || status === 'renamed') && oldMode !== mode && `mode ${oldMode} → ${mode}`;
  return [oldPath ? `renamed from ${oldPath}` : status !== 'changed' && status, modes].filter(Boolean).join(', ');
}

function FileReview({ agentId, changes, file, isSplit, comments }: FileProps): ReactNode {
  const { from, to, root, files } = changes;
  const { path, oldPath, status, isViewed } = file;
  const range = { agent: agentId, from, to, path, oldPath };
  const at = files.indexOf(file);
  const canRevert = useCanRun('review.revert', agentId);
  const step = (by: number) => (): void => changeReview(agentId, { path: files.at((at + by) % files.length)?.path });
  const onReverted = ({ checkpoint }: Undone): void => setLastRevert(agentId, checkpoint);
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
        <h3 className="grow truncate mono" title={path}>
          {path} <span className="dim">{factsOf(file)}</span>
        </h3>
        {status !== 'deleted' && isLocal(agentId) && (
          <Button variant="text-button" title="Open in the editor" run={() => openFile(`${root}/${path}`)}>
            Open
          </Button>
        )}
        {canRevert && (
          <Button
            variant="text-button"
            run={(operationId) => call('review.revert', { ...range, operationId }).then(onReverted)}
          >
            Revert file
          </Button>
        )}
        <Checkbox label="Viewed" isOn={isViewed} onChange={(isOn) => attempt(markViewed(agentId, file, isOn))} />
      </div>
      <FileView
        key={path}
        range={range}
        isSplit={isSplit}
        stamp={file.oldId + file.id}
        onRevert={canRevert ? revert : undefined}
        onComment={(line) => comments.start(file, line)}
        below={(line) => <CommentBox comment={comments.on(path, line)} comments={comments} />}
      />
    </>
  );
}

function Review({ agent }: { agent: Agent }): ReactNode {
  const { id, name } = agent;
  const review = useChanges(agent);
  const { changes, scope, error } = review;
  const file = shownFile(review);
  // Pin the current file, so that a file which the agent adds does not replace it.
  useEffect(() => void (file && changeReview(id, { path: file.path })), [id, file]);
  const comments = useComments(id, changes);
  const providers = useHost((host) => host.providers);
  const layout = useHost(() => savedState<{ layout: 'unified' | 'split' }>('review').layout ?? 'unified');
  const lastRevert = useLastReverts((all) => all[id]);
  const [reviewer, ...otherReviewers] = providers
    .filter(({ modes }) => modes.includes('plan'))
    .sort((a, b) => Number(a.id === agent.provider) - Number(b.id === agent.provider))
    .map(({ id: provider, label }) => ({
      label: `Ask ${label} to review`,
      run: () =>
        attempt(showNewAgent((reviewerId) => call('review.ask', { agent: id, provider, scope, id: reviewerId }))),
    }));
  const finish = async (): Promise<void> => {
    if (comments.all.length > 0) showToast(`Sent ${counted(await comments.send(), 'comment')} to ${name}.`);
    if (changes && typeof scope !== 'number' && canRun('review.finish', agent)) await finishReview(id, changes);
    else closeReview(id);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.repeat) void attempt(finish());
    else moveAmongLines(event);
  };
  return (
    <section data-focus className="review" aria-label={`Review of ${name}`} tabIndex={-1} onKeyDown={onKeyDown}>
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
          <FileReview agentId={id} changes={changes} file={file} comments={comments} isSplit={layout === 'split'} />
        ) : (
          <p className="empty">
            {changesProblem(agent) ?? error ?? (changes ? 'No changes.' : 'Reading the changes…')}
          </p>
        )}
      </div>
      <OrphanedComments comments={comments} />
      <div className="row bar">
        {file && reviewer && canRun('review.ask', agent) && (
          <>
            <Button variant="text-button" run={reviewer.run}>
              {reviewer.label}
            </Button>
            <MenuButton label="Other reviewers" icon={ChevronDown} items={otherReviewers} />
          </>
        )}
        {lastRevert !== undefined && (
          <Button
            variant="text-button"
            run={(operationId) => startUndo(id, 'undo', { checkpoint: lastRevert, operationId })}
          >
            Undo the revert
          </Button>
        )}
        <span className="grow dim small truncate">
          {file && comments.all.length === 0 && 'To comment, click a line number, or press Down and Enter'}
        </span>
        <Button variant="button primary" title="Ctrl+Enter" run={finish}>
          {comments.all.length > 0 ? `Send ${counted(comments.all.length, 'comment')}` : 'Finish review'}
        </Button>
      </div>
    </section>
  );
}

/** An agent's changes, one file at a time. */
export function ReviewTab({ id }: TabViewProps): ReactNode {
  const agent = useAgent(id);
  return agent && <Review agent={agent} />;
}
