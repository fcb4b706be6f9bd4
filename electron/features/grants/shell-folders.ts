import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { MAX_TITLE_CHARS } from '../../../shared/contract/limits';
import type { AgentChange } from '../../agents/agent-events';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';

const MAX_FOLDERS = 50;
/** This also reads lines that no pattern can match. The folder is captured only where it is plain text. */
const CHANGES =
  /(?<![\w./-])(?:cd|chdir|pushd)(?![\w./-])(?: +(?:([\w./][\w./@+-]*)|'([^']+)'|"([^"$`\\]+)")(?=\s*($|[;&|)\n])))?/g;

/** Where a shell may be after a command, given where it may have been. None if that is not known. */
export function foldersAfter(before: string[], command: string, hasSucceeded: boolean): string[] {
  let folders = before;
  for (const { index, 0: change, 1: bare, 2: single, 3: double } of command.matchAll(CHANGES)) {
    const target = bare ?? single ?? double;
    if (target === undefined) return [];
    const isCertain = hasSucceeded && index === 0 && /^\s*(&&([^;&|\n]|&&|>&)*)?$/.test(command.slice(change.length));
    const from = isCertain && target.startsWith('/') ? ['/'] : folders;
    const reached = from.map((folder) => resolve(folder, target)).filter(existsSync);
    folders = [...new Set(isCertain ? reached : [...folders, ...reached])];
    if (folders.length > MAX_FOLDERS) return [];
  }
  return folders;
}

/** Where an agent's shell may be, for a CLI that may keep it between commands and whose request does not say. */
export class ShellFolders {
  private readonly slice: Slice<string[]>;

  constructor(agents: Agents) {
    this.slice = agents.slice('shell-folders', z.array(z.string()), { isLazy: true, onArchive: 'drop' });
  }

  of(agent: AgentHandle): string[] {
    return this.slice.get(agent) ?? [agent.record.cwd];
  }

  follow(agent: AgentHandle, change: AgentChange): void {
    if (change.type === 'stopped' && this.slice.get(agent)) this.slice.set(agent, undefined);
    if (change.type !== 'row' || change.body.kind !== 'tool') return;
    const { tool, state, title, job } = change.body;
    if (tool !== 'run' || state === 'active' || job || !agent.provider.mayKeepShellFolder) return;
    const isCut = title.length >= MAX_TITLE_CHARS;
    if (!isCut && title.search(CHANGES) < 0) return;
    // The CLI may as well start each command in the agent's own folder.
    const after = isCut ? [] : foldersAfter(this.of(agent), title, state === 'ok');
    this.slice.set(agent, after.length > 0 ? [...new Set([agent.record.cwd, ...after])] : []);
  }
}
