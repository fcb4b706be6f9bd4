import { quote } from 'shell-quote';
import { type Mode, neverAsks, type View } from '../../../shared/contract/agents/constants';
import type { CommandInput } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { CommandLine } from '../../../shared/contract/history/schemas';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { isShell } from '../../../shared/contract/providers/shell';
import type { WantedWorktree } from '../../../shared/contract/worktrees/inputs';
import { wordsOf } from '../../../shared/format/command-line';

/** The choices that are remembered for each provider. An empty string means the CLI's default. */
export interface Choices {
  model: string;
  effort: string;
  account?: string;
  mode: Mode;
  /** The mode in a worktree, on a machine that has a sandbox. Without it, that is `sandbox`. */
  worktreeMode?: Mode;
  view?: View;
}

export interface Where {
  kind: 'worktree' | 'branch' | 'pull' | 'place';
  /** The base branch, the existing branch or the pull request's number, depending on `kind`. */
  from: string;
}

export function worktreeInput({ kind, from }: Where): WantedWorktree | undefined {
  if (kind === 'place') return undefined;
  if (kind === 'worktree') return { base: from || undefined };
  if (kind === 'branch' && !from) throw new MusterError('invalid', 'There is no other branch to work on.');
  if (kind === 'branch') return { branch: from };
  const number = /^(?:#|.*\/pull\/)?(\d+)(?:\/.*)?$/.exec(from.trim())?.[1];
  if (!number) throw new MusterError('invalid', 'Give the number of the pull request, or its address.');
  return { pullRequest: Number(number) };
}

/** The new-agent form as it was typed. */
export interface Draft extends Choices {
  /** The user has picked the mode in this form. */
  isModePicked?: boolean;
  task: string;
  name: string;
  role?: string;
  folders: string;
  variables: string;
  args: string;
  options: Record<string, string>;
}

export const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || []);

function parseVariables(text: string): Record<string, string> {
  const settings = linesOf(text).filter((line) => !line.startsWith('#'));
  return Object.fromEntries(
    settings.map((line) => {
      const [, name, value] = /^(?:export\s+)?([^=\s]+)\s*=\s*(.*)$/.exec(line) ?? [];
      if (name === undefined || value === undefined)
        throw new MusterError('invalid', `The variable "${line}" is not of the form NAME=value.`);
      return [name, value.replace(/^(["'])(.*)\1$/, '$2')];
    }),
  );
}

/** Fills the form from a command line. Without a mode in it, the mode is `ask` and not the remembered one. */
export function draftOf(
  { prompt = '', model = '', effort = '', mode = 'ask', options = {}, addDirs, args, variables = [] }: CommandLine,
  cwd: string,
): Partial<Draft> {
  const folders = addDirs.map((folder) => (/^[/~]/.test(folder) ? folder : `${cwd}/${folder}`));
  return {
    task: prompt,
    model,
    effort,
    mode,
    worktreeMode: mode,
    options,
    account: '',
    folders: folders.join('\n'),
    args: quote(args),
    variables: variables.join('\n'),
  };
}

export function startInput(draft: Draft, provider: ProviderInfo, cwd: string): CommandInput<'agent.start'> {
  const { mode } = draft;
  const task = draft.task.trim();
  const common = {
    provider: provider.id,
    cwd,
    name: draft.name.trim() || undefined,
    env: parseVariables(draft.variables),
  };
  if (isShell(provider)) return { ...common, args: task ? [task] : [] };

  const offered = provider.options.filter(({ isPermission }) => !(isPermission && neverAsks(mode)));
  const options = offered.map(({ key }) => [key, draft.options[key]?.trim()]).filter(([, value]) => value);
  return {
    ...common,
    prompt: task || undefined,
    role: draft.role?.trim() || undefined,
    mode,
    view: draft.view,
    model: draft.model || undefined,
    effort: draft.effort || undefined,
    account: draft.account || undefined,
    addDirs: linesOf(draft.folders),
    args: wordsOf(draft.args),
    options: Object.fromEntries(options),
  };
}
