import { common, createLowlight } from 'lowlight';
import { fileName } from '../../../shared/util/files';
import type { Line } from './diff-rows';

/** Highlighting minified code would freeze the window. */
const MAX_RUN_CHARS = 8000;

export interface Token {
  text: string;
  className?: string;
}

const lowlight = createLowlight(common);
const highlighted = new WeakMap<string[], Token[][]>();

type Nodes = ReturnType<typeof lowlight.highlight>['children'];

function tokenLines(nodes: Nodes, lines: Token[][] = [[]], className?: string): Token[][] {
  for (const node of nodes) {
    if (node.type === 'element') tokenLines(node.children, lines, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') continue;
    for (const [at, text] of node.value.split('\n').entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push({ text, className });
    }
  }
  return lines;
}

export function tokensOf({ run, at, text }: Line, path: string): Token[] {
  if (!highlighted.has(run)) {
    const language = fileName(path).split('.').at(-1)?.toLowerCase() ?? '';
    const code = run.join('\n');
    const canHighlight = code.length <= MAX_RUN_CHARS && lowlight.registered(language);
    highlighted.set(run, canHighlight ? tokenLines(lowlight.highlight(language, code).children) : []);
  }
  return highlighted.get(run)?.[at] ?? [{ text }];
}
