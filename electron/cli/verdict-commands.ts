import { type Command, Option } from 'commander';
import { MusterError } from '../../shared/contract/errors';
import { MAX_REPAIRS } from '../../shared/contract/verdicts/constants';
import type { Together, Verdict } from '../../shared/contract/verdicts/schemas';
import { evidenceLineText, evidenceOf, verdictText } from '../../shared/format/verdict-wording';
import { listed } from '../../shared/util/text';
import { absolute, keyOption, seconds } from './arguments';
import { call } from './connection';
import { print } from './output';

interface CheckFlags {
  together?: boolean;
  fresh?: boolean;
  timeout?: number;
}

function adviceFor(name: string, { state, reason, proposedCheck, check }: Verdict): string | undefined {
  if (state === 'failing')
    return `\`muster fix ${name}\` asks it to fix this${check?.exitCode ? `, and \`muster job log ${check.job.slice(0, 8)}\` prints the output` : ''}.`;
  if (state === 'suspect')
    return `\`muster fix ${name}\` asks it to restore this, and \`muster land ${name} --yes\` lands it as it is.`;
  if (state === 'asks') return `\`muster send ${name} TEXT\` answers it.`;
  if (reason === 'unconfirmed') return '`muster setup --confirm`, in the workspace, confirms them.';
  if (reason !== 'no-check') return undefined;
  return `${proposedCheck ? `\`${proposedCheck}\` would suit it. ` : ''}\`muster setup --set check=COMMAND\`, in the workspace, sets one.`;
}

const fullVerdictText = (name: string, verdict: Verdict): string =>
  [
    verdictText(verdict),
    verdict.work && `Its files alone are ${verdictText(verdict.work).replace(/^./, (first) => first.toLowerCase())}`,
    ...evidenceOf(verdict).map((line) => `  ${evidenceLineText(line)}`),
    adviceFor(name, verdict),
  ]
    .filter(Boolean)
    .join('\n');

function togetherText({ passes, agents, culprits, failedTests, summary }: Together): string {
  if (passes) return `${summary}: ${listed(agents, 100)}`;
  const free = agents.filter((name) => !culprits.includes(name));
  return [
    summary,
    ...failedTests.slice(0, 10).map((name) => `  ✗ ${name}`),
    free.length > 0 && `Free to land: ${listed(free, 100)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function addVerdictCommands(program: Command): void {
  program
    .command('check [name]')
    .description("wait for the verdict on an agent's current files, and print it; the status is 0 only for `ready`")
    .option('--together', "check a workspace's ready agents merged together; give its folder in place of a name")
    .addOption(new Option('--fresh', 'run the check again although these files have a result').conflicts('together'))
    .option('--timeout <seconds>', 'then give up with status 124', seconds)
    .action(async (name: string | undefined, { together, fresh, timeout: timeoutSeconds }: CheckFlags) => {
      if (together) {
        const { id: workspaceId } = await call('workspace.find', { path: absolute(name ?? '.') });
        const result = await call('verdict.together', { workspaceId, timeoutSeconds });
        print(result, togetherText);
        process.exitCode = result.passes ? 0 : 1;
        return;
      }
      if (name === undefined) throw new MusterError('usage', "Give an agent's name, or --together.");
      const verdict = await call('verdict.check', { agent: name, fresh, timeoutSeconds });
      print(verdict, () => fullVerdictText(name, verdict));
      process.exitCode = verdict.state === 'ready' ? 0 : 1;
    });

  program
    .command('fix <name>')
    .description('ask an agent to fix its failing work, or to restore what its suspect work has weakened')
    .option('--auto', `send its failures back by itself from now on, up to ${MAX_REPAIRS} times in a row`)
    .option('--no-auto', 'stop doing that')
    .addOption(keyOption())
    .action(async (agent: string, { auto, key }: { auto?: boolean; key?: string }) => {
      if (auto === undefined)
        return print(await call('verdict.fix', { agent, operationId: key }), ({ name }) => `Sent to ${name}.`);
      print(
        await call('verdict.setRepair', { agent, isAutomatic: auto }),
        ({ name }) => `Automatic repair is ${auto ? 'on' : 'off'} for ${name}.`,
      );
    });

  program
    .command('title <name> <text>')
    .description("change an agent's title; an empty one brings back Muster's own")
    .action(async (agent: string, title: string) =>
      print(await call('agent.setTitle', { agent, title }), (changed) => changed.title),
    );
}
