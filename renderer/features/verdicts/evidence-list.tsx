import './verdicts.css';
import { Check, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EvidenceLine } from '../../../shared/format/verdict-wording';

const MARKS = { ok: [Check, 'Good'], warn: [TriangleAlert, 'Flagged'], bad: [X, 'Failed'] } as const;

interface Props {
  lines: EvidenceLine[];
  /** Makes each file a link. */
  onOpen?(file: string): void;
}

export function EvidenceList({ lines, onOpen }: Props): ReactNode {
  return (
    <ul className="evidence-list">
      {lines.map(({ tone, text, file, place, detail }, at) => {
        const [Icon, word] = MARKS[tone];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: two lines can be the same, and none has state
          <li key={at} className="selectable">
            <Icon size={13} className={tone} role="img" aria-label={word} />
            <span>{text}</span>
            {file && onOpen ? (
              <button type="button" className="link-button mono small" onClick={() => onOpen(file)}>
                {place}
              </button>
            ) : (
              place && <span className="dim mono small">{place}</span>
            )}
            {detail && <span className="dim small">{detail}</span>}
          </li>
        );
      })}
    </ul>
  );
}
