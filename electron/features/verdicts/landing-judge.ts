// The evidence that a landing or a push asks for.
import { MusterError } from '../../../shared/contract/errors';
import type { Verdict } from '../../../shared/contract/verdicts/schemas';
import { blamed, evidenceLineText, evidenceOf, flagText, verdictText } from '../../../shared/format/verdict-wording';
import { fenced, listed } from '../../../shared/util/text';
import { treeOf } from '../../git/refs';
import { unlessAborted } from '../../jobs/leases';
import type { JobWatcher } from '../../jobs/watcher';
import type { Checks } from '../checks/checks';
import type { BaseTip, LandingJudge, MergedWork } from '../landing/judge-link';
import { type Evidence, gatherEvidence } from './evidence';
import { readChange } from './flags/change';
import { secretFlags } from './flags/secrets';
import { TogetherCheck } from './together';
import type { Verdicts } from './verdicts';

/** Undefined where there is no check. */
async function examine(
  checks: Checks,
  { copy, tree, branch }: MergedWork,
  base: BaseTip,
  watcher: JobWatcher,
): Promise<Evidence | undefined> {
  const [command, ...others] = await checks.requiredFor(copy.agent);
  if (!command) return undefined;
  const { storeGit: git } = await copy.checkout();
  const subject = {
    copy,
    git,
    target: { tree, heads: [base.tip], branch },
    baseTree: await treeOf(git, base.tip),
    base: base.name,
  };
  return gatherEvidence(checks, subject, [command, ...others], { watcher });
}

/** In a code block, so that nothing that the agent wrote becomes a link or a mention. */
function asMarkdown(verdict: Verdict): string {
  const lines = [verdictText(verdict), ...evidenceOf(verdict).map(evidenceLineText)];
  return `Evidence from Muster, which did not come from the agent:\n\n${fenced(lines.join('\n'), 'text')}`;
}

export const landingJudge = (checks: Checks, verdicts: Verdicts): LandingJudge => ({
  async requireEachSound(all, base, isConfirmed, watcher) {
    const suspects: string[] = [];
    for (const work of all) {
      const { name } = work.copy;
      const evidence = await examine(checks, work, base, watcher);
      if (evidence?.state === 'suspect')
        suspects.push(`${name} is suspect. ${blamed(evidence.flags).map(flagText).join('. ')}.`);
      else if (evidence && evidence.state !== 'ready')
        throw new MusterError(
          'script-failed',
          `Nothing has landed. The work of ${name} does not pass alone: ${evidence.summary}`,
        );
    }
    if (suspects.length > 0 && !isConfirmed)
      throw new MusterError('needs-confirmation', `Nothing has landed. ${suspects.join(' ')}`);
  },

  async requirePassTogether(all, base, watcher) {
    const check = new TogetherCheck(checks, base, { watcher });
    const { passes, summary, agents, culprits } = await check.run(all);
    if (passes) return check.jobs;
    const free = agents.filter((name) => !culprits.includes(name));
    throw new MusterError(
      'script-failed',
      `Nothing has landed. ${summary}.${free.length > 0 ? ` Free to land: ${listed(free)}.` : ''}`,
    );
  },

  async secretsText(git, from, to) {
    const { files } = await readChange(git, from, to);
    const found = files.flatMap((file) => secretFlags(file, new Set())).map(flagText);
    return found.length > 0 ? `The push would publish what looks like a secret: ${listed(found, 5)}.` : undefined;
  },

  async evidenceText({ agent }, { signal, progress }) {
    progress('Waiting for its verdict');
    verdicts.track(agent);
    await unlessAborted(verdicts.request(agent, { isAsked: true }), signal);
    await agent.until(() => !verdicts.isJudging(agent), signal);
    return asMarkdown(verdicts.ofFiles(agent));
  },
});
