// Runs the user's own GitHub CLI.
import which from 'which';
import type { z } from 'zod';
import { MusterError } from '../../../shared/contract/errors';
import { excerpt } from '../../../shared/util/text';
import { parseJson } from '../../platform/lines';
import { capture, type Environment } from '../../platform/spawn';
import type { Git } from '../run';

const TIMEOUT_MS = 60_000;

/** In the environment of every gh that Muster starts, which tells it from one that the user runs. */
export const GH_VARIABLE = 'MUSTER_RUNS_GH';

/** These would point gh at another repository, or put colours in its JSON. */
const UNWANTED = /^(GH_REPO|GH_FORCE_TTY|CLICOLOR_FORCE)$/;

const findGh = ({ env }: Git): Promise<string | null> => which('gh', { path: env.PATH, nothrow: true });

export const hasGh = async (git: Git): Promise<boolean> => (await findGh(git)) !== null;

export async function requireGh(git: Git): Promise<string> {
  const program = await findGh(git);
  if (!program) throw new MusterError('not-installed', 'Pull requests need the GitHub CLI, gh, which was not found.');
  return program;
}

function environmentOf({ env }: Git): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !UNWANTED.test(name))),
    [GH_VARIABLE]: '1',
    GH_PROMPT_DISABLED: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
    NO_COLOR: '1',
    // An older `gh pr create` runs `git status`, which must not lock the index or start an agent's fsmonitor.
    GIT_OPTIONAL_LOCKS: '0',
    GIT_CONFIG_PARAMETERS: `${env.GIT_CONFIG_PARAMETERS ?? ''} 'core.fsmonitor=false'`.trim(),
  };
}

export async function gh(git: Git, args: string[]): Promise<string> {
  const options = { cwd: git.cwd, env: environmentOf(git), timeoutMs: TIMEOUT_MS };
  const { code, stdout, stderr, timedOut } = await capture(await requireGh(git), args, options);
  if (code === 0) return stdout;
  const cause = timedOut ? 'it did not answer' : excerpt(stderr, 400).replace(/\.$/, '');
  const isMissing = /Could not resolve to a (Repository|PullRequest)/.test(stderr);
  throw new MusterError(isMissing ? 'not-found' : 'git', `gh ${args[0]} ${args[1]} failed: ${cause}.`);
}

function parseAnswer<Value>(answer: string, schema: z.ZodType<Value>): Value {
  const parsed = schema.safeParse(parseJson(answer));
  if (!parsed.success) throw new MusterError('git', `gh gave an answer that Muster cannot read: ${excerpt(answer)}`);
  return parsed.data;
}

export const ghJson = async <Value>(git: Git, args: string[], schema: z.ZodType<Value>): Promise<Value> =>
  parseAnswer(await gh(git, args), schema);

/** For a command whose `--jq` prints one value a line, which is how every version of gh can join pages. */
export async function ghLines<Value>(git: Git, args: string[], schema: z.ZodType<Value>): Promise<Value[]> {
  const lines = (await gh(git, args)).split('\n').filter(Boolean);
  return lines.map((line) => parseAnswer(line, schema));
}

/** The arguments of a GraphQL query that has the variables `$owner` and `$name`. */
export function repositoryQuery(host: string, repository: string, query: string): string[] {
  const [owner, name] = repository.split('/');
  const fields = [`query=${query}`, `owner=${owner}`, `name=${name}`].map((field) => `--raw-field=${field}`);
  return ['api', 'graphql', `--hostname=${host}`, ...fields];
}

/** The host and the `owner/name` in the address of a repository's page, or of one below it. */
export function locate(url: string): { host: string; repository: string } {
  const { hostname, pathname } = new URL(url);
  return { host: hostname, repository: pathname.split('/').slice(1, 3).join('/') };
}
