import type { CommandLine } from '../../../shared/contract/history/schemas';
import { wordsOf } from '../../../shared/format/command-line';
import type { Registry } from '../../providers/registry';

const COMMAND_LINE = /^\s*(?:\$ +)?(?:cd [^&]+&& +)?((?:\w+=\S* +)*)(?:\S*\/)?(\w+) +((?:-|resume\b|fork\b).*)$/;

/**
 * Returns null unless the text is a provider's command with a flag or a subcommand. A leading `cd` is ignored, since a
 * session has its own folder.
 */
export function readCommandLine(providers: Registry, line: string): CommandLine | null {
  const [, variables = '', name, rest = ''] = COMMAND_LINE.exec(line.replace(/\\\r?\n/g, ' ').trimEnd()) ?? [];
  const provider = providers.all.find(({ info }) => info.id === name);
  if (!provider?.readCommand) return null;
  return { provider: provider.info.id, variables: wordsOf(variables), ...provider.readCommand(wordsOf(rest)) };
}
