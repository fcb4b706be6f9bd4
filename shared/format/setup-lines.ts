// Set-up commands as the lines that the user edits.
import { SCRIPTS } from '../contract/jobs/constants';
import type { Allowances } from '../contract/sandbox/schemas';
import type { Proposal, Setup, SetupFile, SetupLines } from '../contract/worktrees/schemas';
import { listed } from '../util/text';

export const SETUP_LINES = ['copy', 'setup', 'check', 'run', 'teardown', 'timeout', 'sandbox'] as const;

function durationText(ms: number): string {
  if (ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}

const yamlItem = (item: string | number): string =>
  /^[\w/~][\w/.-]*$/.test(`${item}`) ? `${item}` : JSON.stringify(item);

/** As they are written under the `sandbox` key. */
export function allowanceLines({ docker, hosts, ports, read, write, env }: Partial<Allowances> = {}): string[] {
  const lists = Object.entries({ hosts, ports, read, write, env }).flatMap(([name, items]) =>
    items?.length ? `${name}: [${items.map(yamlItem).join(', ')}]` : [],
  );
  return docker ? [...lists, 'docker: true'] : lists;
}

export function setupLines(file: SetupFile = { copy: [] }): SetupLines {
  return {
    copy: file.copy.join(', '),
    ...Object.fromEntries(SCRIPTS.map((script) => [script, file[script] ?? ''])),
    timeout: file.timeoutMs ? durationText(file.timeoutMs) : '',
    sandbox: allowanceLines(file.sandbox).join('\n'),
  };
}

/** Only the lines that Muster can propose, so that the user's other lines stay. */
export function proposedLines({ file }: Proposal): SetupLines {
  const { copy, setup, check, run } = setupLines(file);
  return { copy, setup, check, run };
}

/** A comma inside braces or brackets belongs to its pattern. */
export const copyPatterns = (line: string): string[] =>
  (line.match(/(?:\{[^{}]*\}|\[[^[\]]*\]|[^,\n])+/g) ?? []).flatMap((pattern) => pattern.trim() || []);

export const describeMissingTools = (tools: string[]): string =>
  `${listed(tools)} ${tools.length === 1 ? 'was' : 'were'} not found on your PATH.`;

/** Says which set-up holds where there are two. */
export const describeReplaced = ({ replaced }: Setup): string | undefined =>
  replaced && 'The file takes the place of the set-up kept in Muster, which applies again if the file is deleted.';
