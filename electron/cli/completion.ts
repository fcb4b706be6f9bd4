// Each shell's script only asks `muster completion words`, so it never goes out of date.
import { Argument, type Command, type Option } from 'commander';
import { findHost } from './connection';

const SCRIPTS = {
  bash: `_muster() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done < <(muster completion words -- "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -F _muster muster`,
  zsh: `#compdef muster
_muster() {
  local -a found=(\${(f)"$(muster completion words -- "\${words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _muster ]]; then _muster; else compdef _muster muster; fi`,
  fish: `function __muster_words
  set -l found (muster completion words -- (commandline -cp) 2>/dev/null)
  if set -q found[1]; string join \\n -- $found; else; __fish_complete_path (commandline -ct); end
end
complete -c muster -f -a '(__muster_words)'`,
};

/** Splits a partly typed line. The last word may be empty, and a quote may still be open. */
function wordsOf(line: string): string[] {
  const words = line.match(/(?:\\.?|'[^']*'?|"[^"]*"?|[^\s\\'"])+|\s$/g) ?? [];
  return words.map((word) => word.trim() && word.replace(/\\(.?)|['"]/g, '$1'));
}

/** Completions from the running host. No host is started for them. */
async function knownTo(kind: string): Promise<string[]> {
  const host = /^(name|provider|host|peer)$/.test(kind) ? await findHost().catch(() => undefined) : undefined;
  const { agents = [], providers = [], mesh } = (await host?.call('host.snapshot', {}).catch(() => undefined)) ?? {};
  if (kind === 'provider') return providers.map(({ id }) => id);
  return (kind === 'name' ? agents : (mesh?.peers ?? [])).map(({ name }) => name);
}

async function candidates(program: Command, before: string[], typed: string): Promise<string[]> {
  let command = program;
  let [position, awaited] = [0, undefined as Option | undefined];
  const options = (): Option[] => [...command.options, ...(command === program ? [] : program.options)];
  for (const word of before) {
    const below = position === 0 && command.commands.find((one) => one.name() === word);
    if (awaited) awaited = undefined;
    else if (word === '--') return [];
    else if (word.startsWith('-')) awaited = options().find(({ long, required }) => long === word && required);
    else if (below) command = below;
    else if (word !== 'help' || command !== program) position++;
  }
  if (awaited) return awaited.argChoices ?? (awaited.name() === 'name' ? [] : knownTo(awaited.name()));
  if (typed.startsWith('-')) return [...options().flatMap(({ long }) => long ?? []), '--help'];
  const below = command.createHelp().visibleCommands(command);
  if (position === 0 && below.length > 0) return below.map((one) => one.name());
  const argument = command.registeredArguments[position];
  // In a subcommand, `start` and `race`, NAME is not an existing agent.
  const isNew = argument?.name() === 'name' && (command.parent !== program || /^(start|race)$/.test(command.name()));
  return argument && !isNew ? (argument.argChoices ?? knownTo(argument.name())) : [];
}

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands, flags and names in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(`${SCRIPTS[shell]}\n`))
    .command('words <line> [replaced]', { hidden: true })
    .action(async (line: string, replaced: string | undefined) => {
      const [, ...before] = wordsOf(line);
      const typed = before.pop() ?? '';
      // bash replaces only what follows an @ in a word.
      const kept = typed.includes('@') && replaced ? typed.length - replaced.length : 0;
      const found = (await candidates(program, before, typed)).filter((word) => word.startsWith(typed));
      process.stdout.write(found.map((word) => `${word.slice(kept)}\n`).join(''));
    });
}
