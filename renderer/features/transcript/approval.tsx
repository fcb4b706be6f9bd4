import type { ReactNode } from 'react';
import type { Row } from '../../../shared/contract/agents/transcript';
import { answerText, approvalWord } from '../../../shared/format/row-wording';

const TONES = { waiting: 'warn', allowed: 'dim', denied: 'bad' };

export function ApprovalWord({ row }: { row: Row }): ReactNode {
  const word = approvalWord(row);
  return row.approval && word && <span className={`small nowrap ${TONES[row.approval.state]}`}>{word}</span>;
}

export function Answer({ row }: { row: Row }): ReactNode {
  const text = answerText(row);
  return text && <p className={row.approval?.allowedBy ? 'answer small dim' : 'answer'}>{text}</p>;
}

/** A plan or a question, with the user's answer. */
export function Proposal({ title, row, children }: { title: string; row: Row; children: ReactNode }): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <div className="row">
        <span className="dim small grow">{title}</span>
        <ApprovalWord row={row} />
      </div>
      {children}
      <Answer row={row} />
    </section>
  );
}
