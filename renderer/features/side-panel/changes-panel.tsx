import './changes.css';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { VList } from 'virtua';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { ActionId } from '../../../shared/contract/desktop/actions';
import { changesProblem } from '../../../shared/format/work-wording';
import { fileName } from '../../../shared/util/files';
import { counted, listed } from '../../../shared/util/text';
import { canRun } from '../../shell/access';
import { ActionButton } from '../../shell/action-button';
import { menuItems, runAction, useIsOffered } from '../../shell/actions';
import { useIsTabVisible } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { Diffstat } from '../../ui/diffstat';
import { ErrorText } from '../../ui/error-text';
import { MenuButton } from '../../ui/menu';
import { serverOf } from '../jobs/shown-job';
import { MergeCard, PullCard } from '../landing/cards';
import { RadarCards } from '../radar/radar-cards';
import { ScopeChoice } from '../review/scope-choice';
import { openReview, type ReviewedFile, reviewTab, shownFile, useChanges } from '../review/store';

const ROW_PX = 27;

function FileRow({ agentId, file, isShown }: { agentId: string; file: ReviewedFile; isShown: boolean }): ReactNode {
  const { path, oldPath, status, isBinary, isViewed } = file;
  const name = fileName(path);
  return (
    <button
      type="button"
      className="changed-file row"
      aria-current={isShown}
      title={oldPath ? `${oldPath} → ${path}` : path}
      onClick={() => openReview(agentId, { path })}
    >
      <span className={`grow truncate ${isViewed ? 'dim' : ''}`}>
        {name} <span className="dim small">{path.slice(0, -name.length - 1)}</span>
      </span>
      {isViewed && <Check size={12} aria-label="viewed" />}
      <span className="dim small">{status === 'changed' ? isBinary && 'binary' : status}</span>
      <Diffstat {...file} />
    </button>
  );
}

function Tools({ agent }: { agent: Agent }): ReactNode {
  const button = (action: ActionId, label: string): ReactNode => (
    <ActionButton action={action} agent={agent} variant="text-button">
      {label}
    </ActionButton>
  );
  const isServing = serverOf(agent) !== undefined;
  return (
    <div className="row wrap tools">
      {button('shell-here', 'Shell here')}
      {isServing ? button('stop-run', 'Stop') : button('run', 'Run')}
      {button('open-server', 'Open the server')}
      {isServing && button('show-output', 'Output')}
    </div>
  );
}

/** An agent's changed files, any conflicts, and the buttons to review and land them. */
export function ChangesPanel({ agent }: { agent: Agent }): ReactNode {
  const { id, name, git, race } = agent;
  const review = useChanges(agent);
  const { changes, error, scope } = review;
  const isOpen = useIsTabVisible(reviewTab(id));
  const shown = isOpen ? shownFile(review) : undefined;
  const canBring = useIsOffered('bring', agent);
  const canLand = useIsOffered('land', agent);
  const moreItems = menuItems(['undo-turn', 'redo-turn', 'update', 'pull-request', 'check', 'show-output'], { agent });
  const act = (action: ActionId) => (): void => runAction(action, { agent });
  return (
    <div className="changes">
      <div className="row">
        <h3 className="dim small truncate">{name}</h3>
        <ScopeChoice agent={agent} scope={scope} />
        <span className="grow" />
        {moreItems.length > 0 && <MenuButton label={`Actions for the changes of ${name}`} items={moreItems} />}
      </div>
      <ErrorText text={changesProblem(agent) ?? error} />
      {changes?.files.length === 0 && <p className="dim small remark">No changes.</p>}
      {changes && changes.files.length > 0 && (
        <VList
          className="changed-files"
          style={{ height: changes.files.length * ROW_PX }}
          data={changes.files}
          itemSize={ROW_PX}
        >
          {(file) => <FileRow key={file.path} agentId={id} file={file} isShown={file === shown} />}
        </VList>
      )}
      <div className="stack cards">
        {changes && changes.leftOut.length > 0 && (
          <p
            className="dim small remark"
            title="Copied by setup, too large, not a regular file, or changed between the agent's turns"
          >
            Not included: {listed(changes.leftOut, 5)}
          </p>
        )}
        {changes && changes.submodules.length > 0 && (
          <p className="warn small remark">
            It lands once the changes in the submodule {listed(changes.submodules)} are committed and pushed.
          </p>
        )}
        {git?.merge && <MergeCard agent={agent} merge={git.merge} />}
        <RadarCards agent={agent} />
        {Boolean(git?.behind) && (
          <div className="row remark">
            <span className="dim small grow">
              {counted(git?.behind ?? 0, 'commit')} behind {git?.base}
            </span>
            <ActionButton action="update" agent={agent}>
              Update
            </ActionButton>
          </div>
        )}
        {git?.pullRequest && <PullCard agent={agent} pull={git.pullRequest} />}
        {race && (
          <div className="row remark">
            <span className="dim small grow truncate">In the race “{race}”</span>
            <ActionButton action="standings" agent={agent}>
              Compare
            </ActionButton>
          </div>
        )}
      </div>
      {canRun('job.start', agent) && <Tools agent={agent} />}
      <div className="row wrap main">
        <Button disabled={!git?.changes} run={act('show-changes')}>
          {isOpen ? 'Close review' : 'Review'}
        </Button>
        {agent.host && (
          <Button disabled={!canBring} run={act('bring')}>
            Bring it here
          </Button>
        )}
        {git?.worktree && canRun('land.start', agent) && (
          <Button disabled={!canLand} run={act('land')}>
            {git.base ? `Land on ${git.base}` : 'Land'}
          </Button>
        )}
      </div>
    </div>
  );
}
