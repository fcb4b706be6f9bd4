import './output.css';
import type { ReactNode } from 'react';
import { Linked } from './linked';

export function Output({ text, className = '' }: { text: string; className?: string }): ReactNode {
  return (
    <pre className={`detail ${className}`}>
      <span>
        <Linked>{text}</Linked>
      </span>
    </pre>
  );
}

export function Diff({ text }: { text: string }): ReactNode {
  // Consecutive lines with the same sign share one element.
  const runs = text.matchAll(/^(.?).*(?:\n|$)(?:(?=[-+ ])\1.*(?:\n|$))*/gm);
  return (
    <pre className="detail">
      {[...runs].map(({ 0: lines, 1: sign, index }) => (
        <span key={index} className={{ '+': 'added', '-': 'removed' }[sign ?? ''] ?? 'dim'}>
          {lines.replace(/^@@ -\S+ \+(\d+)\S* @@.*/, 'From line $1')}
        </span>
      ))}
    </pre>
  );
}
