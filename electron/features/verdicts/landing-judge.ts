// The evidence that a landing or a push asks for.
import { MusterError } from '../../../shared/contract/errors';
import type { Flag, Verdict } from '../../../shared/contract/verdicts/schemas';
import { blamed, evidenceLineText, evidenceOf, flagText, verdictText } from '../../../shared/format/verdict-wording';
import { fenced, listed } from '../../../shared/util/text';
import { treeOf } from '../../git/refs';
import type { Git } from '../../git/run';
import { unlessAborted } from '../../jobs/leases';
import type { Checks } from '../checks/checks';
import type { BaseTip, LandingJudge, MergedWork } from '../landing/judge-link';
import { flagsOf, gatherEvidence, type Subject } from './evidence';
import { readChange, removedTexts } from './flags/change';
import { secretFlags } from './flags/secrets';
import { TogetherCheck } from './together';
import type { Verdicts } from './verdicts';

async function subjectOf({ copy, tree, branch }: MergedWork, base: BaseTip): Promise<Subject> {
  const { storeGit: git } = await copy.checkout();
  const target = { tree, heads: [base.tip], branch };
  return { copy, git, target, baseTree: await treeOf(git, base.tip), base: base.name };
}

async function secretsIn(git: Git, from: string, to: string): Promise<Flag[]> {
  const { files } = await readChange(git, from, to);
  const moved = removedTexts(files);
  return files.flatMap((file) => secretFlags(file, moved));
}

/** Without a check nothing can be weakened, so only a secret stops a landing. */
async function secretsOf(work: MergedWork, base: BaseTip): Promise<Flag[]> {
  const { git, baseTree } = await subjectOf(work, base);
  return secretsIn(git, baseTree, work.tree);
}

function requireNoFlags(flagged: [MergedWork, Flag[]][]): void {
  const sentences = flagged.flatMap(([{ copy }, flags]) => {
    const texts = [...new Set(blamed(flags).map(flagText))];
    return texts.length > 0 ? `${copy.name} is suspect. ${texts.join('. ')}.` : [];
  });
  if (sentences.length > 0) throw new MusterError('needs-confirmation', `Nothing has landed. ${sentences.join(' ')}`);
}

/** In a code block, so that nothing that the agent wrote becomes a link or a mention. */
function asMarkdown(verdict: Verdict): string {
  const lines = [verdictText(verdict), ...evidenceOf(verdict).map(evidenceLineText)];
  return `Evidence from Muster, which did not come from the agent:\n\n${fenced(lines.join('\n'), 'text')}`;
}

export const landingJudge = (checks: Checks, verdicts: Verdicts): LandingJudge => ({
  async requireEachSound(all, base, isConfirmed, watcher) {
    const flagged: [MergedWork, Flag[]][] = [];
    for (const work of all) {
      const [command, ...others] = await checks.requiredFor(work.copy.agent);
      if (!command) {
        flagged.push([work, await secretsOf(work, base)]);
        continue;
      }
      const subject = await subjectOf(work, base);
      const { state, summary, flags } = await gatherEvidence(checks, subject, [command, ...others], { watcher });
      if (state !== 'ready' && state !== 'suspect')
        throw new MusterError(
          'script-failed',
          `Nothing has landed. The work of ${work.copy.name} does not pass alone: ${summary}`,
        );
      flagged.push([work, flags]);
    }
    if (!isConfirmed) requireNoFlags(flagged);
  },

  async requireNoneFlagged(all, base) {
    const flagged: [MergedWork, Flag[]][] = [];
    for (const work of all) {
      const { agent } = work.copy;
      const commands = await checks.requiredFor(agent, { isPreview: true }).catch(() => []);
      // Earlier runs may have found what the text does not show.
      const known = verdicts.of(agent)?.flags ?? [];
      const read = commands.length > 0 ? [...known, ...(await flagsOf(await subjectOf(work, base)))] : undefined;
      flagged.push([work, read ?? (await secretsOf(work, base))]);
    }
    requireNoFlags(flagged);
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
    const found = (await secretsIn(git, from, to)).map(flagText);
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
