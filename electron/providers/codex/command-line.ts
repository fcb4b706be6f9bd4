import type { Mode } from '../../../shared/contract/agents/constants';
import type { CommandLine } from '../../../shared/contract/history/schemas';
import { PastedArguments, requireSessionId } from '../kit/command-line';

const SWITCHES = [
  '--yolo --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --approve-for-me --full-auto',
  '--search --no-daemon --last --all --oss --no-alt-screen --strict-config --include-non-interactive --worktree',
].join(' ');

export function readCommand(args: string[]): Omit<CommandLine, 'provider'> {
  const pasted = new PastedArguments(args, { switches: SWITCHES });
  const isFull = pasted.has('--yolo', '--dangerously-bypass-approvals-and-sandbox');
  const isAuto = pasted.has('--approve-for-me');
  const sandbox = pasted.has('--full-auto') ? 'workspace-write' : pasted.value('--sandbox', '-s');
  const options = Object.entries({
    approvalPolicy: pasted.value('--ask-for-approval', '-a'),
    profile: pasted.value('--profile', '-p'),
    webSearch: pasted.has('--search') ? 'live' : undefined,
  }).filter(([, value]) => value);
  const writing: Mode | undefined = isAuto ? 'auto' : sandbox === 'workspace-write' ? 'edits' : undefined;
  const model = pasted.value('--model', '-m');
  const addDirs = pasted.values('--add-dir');
  pasted.has('--no-daemon', '--last', '--all');
  const [first, session, ...more] = pasted.words;
  const continuesSession = first === 'resume' || first === 'fork';
  return {
    session: continuesSession ? requireSessionId(session) : undefined,
    isFork: first === 'fork',
    prompt: (continuesSession ? more : pasted.words).join(' '),
    mode: isFull || sandbox === 'danger-full-access' ? 'full' : writing,
    options: Object.fromEntries(options) as Record<string, string>,
    model,
    addDirs,
    args: pasted.rest,
  };
}
