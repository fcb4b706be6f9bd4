import { styleText } from 'node:util';
import type { Status } from '../../shared/contract/agents/constants';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const STATUS_STYLES: Partial<Record<Status | 'conflict' | 'failed', Style>> = {
  working: 'cyan',
  blocked: 'yellow',
  idle: 'green',
  asleep: 'dim',
  exited: 'dim',
  conflict: 'red',
  failed: 'red',
};
const STATUS_CELL = new RegExp(`(?<=^|  )(${Object.keys(STATUS_STYLES).join('|')})(?=  |$)`, 'gm');

/** Adds colour only for a terminal that supports it, and not with NO_COLOR. */
export const styled = (style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string =>
  stream.isTTY && stream.hasColors() ? styleText(style, text, { stream }) : text;

/** Colours a table's header, and the cells that hold a status. */
export const paintTable = (text: string): string =>
  text
    .replace(/^[A-Z]+(?: {1,}[A-Z]+)+$/gm, (head) => styled('bold', head))
    .replace(STATUS_CELL, (word) => styled(STATUS_STYLES[word as Status] ?? 'bold', word));

export const paintPatch = (text: string): string =>
  text.replace(/^(diff |\+\+\+ |--- |@@|\+|-).*$/gm, (line, start: string) =>
    styled(({ '+': 'green', '-': 'red', '@@': 'cyan' } as const)[start] ?? 'bold', line),
  );
