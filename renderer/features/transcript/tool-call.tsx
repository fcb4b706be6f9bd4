import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import type { LiveText } from '../../../shared/contract/agents/transcript';
import { approvalWord, callVerb } from '../../../shared/format/row-wording';
import { imageType } from '../../../shared/util/files';
import { call } from '../../shell/bridge';
import { Diffstat } from '../../ui/diffstat';
import { Elapsed } from '../../ui/elapsed';
import { attempt } from '../../ui/toasts';
import { Files } from '../files/file-list';
import { Diff, Output } from '../files/output';
import { Answer, ApprovalWord } from './approval';
import { Fold } from './fold';
import type { ToolRow } from './rows';

/** A longer diff starts collapsed. */
const SHORT_DIFF_LINES = 40;

export const LiveOutput = createContext<LiveText[]>([]);

/** Set where the rows are those of a session outside Muster. */
export const OutsideSessionId = createContext<string | undefined>(undefined);

interface Props {
  agentId: string;
  row: ToolRow;
}

function Detail({ agentId, row: { seq, rev, tool } }: Props): ReactNode {
  const [text, setText] = useState<string>();
  const session = use(OutsideSessionId);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new revision can have a new detail
  useEffect(() => {
    const asked = session
      ? call('history.detail', { session, seq })
      : call('transcript.detail', { agent: agentId, seq });
    void attempt(asked).then((detail) => setText(detail?.text));
  }, [agentId, session, seq, rev]);
  if (text === undefined) return null;
  return tool === 'edit' ? <Diff text={text} /> : <Output text={text} />;
}

function OutputSoFar({ seq }: { seq: number }): ReactNode {
  const text = use(LiveOutput).find((live) => live.seq === seq)?.text;
  return text && <Output text={text} className="live-output" />;
}

function Result({ at, state, added, removed, exitCode }: ToolRow): ReactNode {
  return (
    <>
      {state === 'ok' && <Diffstat added={added} removed={removed} />}
      {state === 'active' && <Elapsed since={at} />}
      {exitCode !== undefined && <span className={`small nowrap ${exitCode ? 'bad' : ''}`}>exit {exitCode}</span>}
      {state === 'error' && !exitCode && <span className="bad small">failed</span>}
      {state === 'unsettled' && <span className="small nowrap">never finished</span>}
    </>
  );
}

function Summary(row: ToolRow): ReactNode {
  return (
    <>
      <span className="nowrap">{callVerb(row)}</span>
      <code className="grow truncate" title={row.title}>
        {row.title}
      </code>
      {approvalWord(row) ? <ApprovalWord row={row} /> : <Result {...row} />}
    </>
  );
}

/** `children` are the rows of the subagent that the call started. */
export function ToolCall({ agentId, row, children }: Props & { children?: ReactNode }): ReactNode {
  const { seq, tool, state, added = 0, removed = 0, files } = row;
  const isActive = state === 'active';
  const hasDetail = row.hasDetail && !isActive;
  const mark = row.approval?.state === 'waiting' ? 'blocked' : isActive && !approvalWord(row) ? 'working' : '';
  const isShortDiff = tool === 'edit' && state === 'ok' && added + removed <= SHORT_DIFF_LINES;
  return (
    <>
      {hasDetail || children ? (
        <Fold id={`row-${seq}`} summary={<Summary {...row} />} startsOpen={isShortDiff || isActive}>
          {children}
          {hasDetail && <Detail agentId={agentId} row={row} />}
        </Fold>
      ) : (
        <div className="tool row">
          <span className={`mark ${mark}`} />
          <Summary {...row} />
        </div>
      )}
      <Answer row={row} />
      {isActive && <OutputSoFar seq={seq} />}
      {state === 'ok' && <Files paths={tool === 'edit' ? files?.filter(imageType) : files} />}
    </>
  );
}
