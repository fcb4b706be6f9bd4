// Asks an agent to fix failing work, or to restore what it has weakened.
import { errorData, MusterError } from '../../../shared/contract/errors';
import type { Verdict, VerdictCheck } from '../../../shared/contract/verdicts/schemas';
import { blamed, flagText, VERDICT_WORDS } from '../../../shared/format/verdict-wording';
import { fenced, listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import { failureIn, withRelativePaths } from '../../jobs/failure';
import type { Jobs } from '../../jobs/jobs';
import type { Operations } from '../../jobs/operations';
import type { Landing } from '../landing/register';
import { sendAsUser } from '../worktrees/messages';
import type { WorkingCopies } from '../worktrees/working-copy';
import type { Verdicts } from './verdicts';

const SENT_TAIL_CHARS = 3000;
const KEEP_THE_TESTS = 'Fix the cause. Do not skip, delete or weaken a test or the check to make it pass.';

interface Deps {
  jobs: Jobs;
  operations: Operations;
  workingCopies: WorkingCopies;
  landing: Landing;
  verdicts: Verdicts;
}

export interface Fix {
  /** The same for the same failure. */
  failure: string;
  /** The same `id` twice is one message. */
  send(id: string): Promise<unknown>;
}

/** Times and addresses differ from run to run. */
const withoutNumbers = (text: string): string => text.replace(/\d[\d.:]*/g, '');

const restoreText = ({ flags }: Verdict): string =>
  [
    'The check passes, but your change has weakened what judges it, or adds something that must not land:',
    fenced(blamed(flags).map(flagText).join('\n')),
    'Restore what was weakened, and make the check pass with it in place. If the task needs one of these, leave it and tell me why.',
  ].join('\n\n');

export class Fixer {
  private readonly deps: Deps;

  constructor(deps: Deps) {
    this.deps = deps;
  }

  /** `tree` is that of the verdict that the user saw. */
  async prepare(agent: AgentHandle, tree?: string): Promise<Fix> {
    const { verdicts, workingCopies, landing } = this.deps;
    const { name } = agent.record;
    const verdict = verdicts.of(agent) && verdicts.ofFiles(agent);
    if (!verdict || verdict.state === 'checking' || (tree && verdict.tree !== tree))
      throw new MusterError(
        'changed',
        `The work of ${name} has no verdict at the moment, or has changed since you saw it.`,
      );
    const say = (text: string) => (id: string) => sendAsUser(agent, text, id);
    const { state, conflicts, failedCi, check } = verdict;
    if (conflicts) {
      const handBack = { agent: agent.record.id, tree: verdict.tree, handBack: true, noVerify: false };
      return { failure: conflicts.join(), send: (operationId) => landing.update({ ...handBack, operationId }) };
    }
    if (failedCi) {
      const text = await landing.pullRequests.failedChecksText(workingCopies.of(agent));
      return {
        failure: withoutNumbers(`${failedCi} ${failureIn(text.replace(/^The check ".*/gm, '')).summary}`),
        send: say(`${text}\n\n${KEEP_THE_TESTS}`),
      };
    }
    if (state === 'suspect') return { failure: verdict.summary, send: say(restoreText(verdict)) };
    if (state !== 'failing' || !check)
      throw new MusterError(
        'nothing-to-do',
        `The work of ${name} is ${VERDICT_WORDS[state].toLowerCase()}, so there is nothing to fix.`,
      );
    const failure = check.failedTests.toSorted().join() || verdict.summary.replace(/[\d.]+ ?m?s\b/g, '');
    return { failure, send: (id) => this.sendFailure(agent, verdict, check, id) };
  }

  /** The failure may need the base's commits to show, so those are merged in first. */
  private async sendFailure(agent: AgentHandle, verdict: Verdict, check: VerdictCheck, id: string): Promise<unknown> {
    const { verdicts, landing, operations } = this.deps;
    const { base, tree } = verdict;
    const details = await this.detailsOf(verdict, check);
    const fails = `\`${check.command}\` fails`;
    if (!verdicts.groundsOf(agent)?.status.base?.mergeBase.behind)
      return sendAsUser(agent, `${fails} on your work.\n\n${details}`, id);
    const thenSend = `${fails} on your work merged with ${base}. I have merged ${base} into your worktree.\n\n${details}`;
    const update = { agent: agent.record.id, operationId: id, tree, handBack: true, noVerify: false, thenSend };
    return landing.update(update).catch((error: unknown) => {
      const { code, message } = errorData(error);
      // A hook that runs the tests refuses the commit, and the agent can fix that too.
      if (code !== 'hook-refused' && code !== 'nothing-to-do') throw error;
      operations.dismiss(agent.record.id, (operation) => operation.id === id);
      const merge = code === 'hook-refused' ? ` I could not merge ${base} into your worktree: ${message}` : '';
      return sendAsUser(agent, `${fails} on your work merged with ${base}.${merge}\n\n${details}`, id);
    });
  }

  private async detailsOf(
    { base, summary }: Verdict,
    { job: jobId, failedTests, baseFails }: VerdictCheck,
  ): Promise<string> {
    const { jobs } = this.deps;
    const job = jobs.get(jobId);
    const tail = job ? withRelativePaths(await jobs.output(job.id), job.cwd).slice(-SENT_TAIL_CHARS) : '';
    const lines = job?.failingLines;
    return [
      fenced(failedTests.length > 0 ? `Failing tests: ${listed(failedTests, 30)}` : summary),
      baseFails &&
        `It also fails ${base ? `on ${base}` : 'without your changes'}. If that has nothing to do with your task, tell me and leave it.`,
      job?.refusalText && `${job.refusalText} Only I can change what the sandbox allows.`,
      lines && !tail.includes(lines.split('\n')[0] ?? '') && fenced(lines),
      tail && `The end of its output:\n${fenced(tail)}`,
      KEEP_THE_TESTS,
    ]
      .filter(Boolean)
      .join('\n\n');
  }
}
