import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { startSchema } from '../../../shared/contract/agents/inputs';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { fenced } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Launcher } from '../../agents/launcher';
import type { KeptFiles } from '../../store/kept-files';
import type { Review } from './review';

/** A longer diff would fill the reviewer's context before it has read any file. */
const MAX_PROMPT_PATCH_CHARS = 100_000;

interface Deps {
  launcher: Launcher;
  review: Review;
  files: KeptFiles;
}

/** Starts a read-only agent on another's diff. It has no parent, so the agent under review cannot stop or steer it. */
export async function startReviewer(
  { launcher, review, files }: Deps,
  agent: AgentHandle,
  { provider, scope, id = randomUUID() }: Omit<CommandParams<'review.ask'>, 'agent'>,
): Promise<AgentHandle> {
  const { name, cwd, settings } = agent.record;
  // A CLI runs the hooks and plugins in its folder, which the agent under review may have written.
  const isSandboxed = settings.mode === 'sandbox';
  const mode = isSandboxed ? 'sandbox' : 'plan';
  const { label, modes } = launcher.findProvider(provider).info;
  if (!modes.includes(mode)) throw new MusterError('unsupported', `${label} has no read-only mode.`);
  const changes = await review.changes(agent, scope);
  if (changes.files.length === 0) throw new MusterError('nothing-to-do', `${name} has no changes to review.`);
  const patch = await review.patch(agent, changes.from, changes.to);
  const path = patch.length > MAX_PROMPT_PATCH_CHARS ? files.pathOf(id, 'changes.diff') : undefined;
  if (path) await writeFile(path, patch, { mode: 0o600 });
  const diff = path ? `The diff is long. Read it in ${path}.` : fenced(patch, 'diff');
  const prompt = `Review the changes that the agent ${name} made in this folder. Change nothing and make no plan: answer with the bugs, risks and missing tests that you find, the worst first, each with its file and line.\n\n${diff}`;
  const start = { id, name: `${name.slice(0, 50)}-review`, provider, cwd, view: 'chat', mode, prompt };
  const addDirs = path ? [dirname(path)] : [];
  return launcher.start(startSchema.parse({ ...start, addDirs }), { isNameLoose: true, isReadOnly: isSandboxed });
}
