// Finds the npm installs that a setup command starts with, and words the command that runs in their place.
import { posix } from 'node:path';
import { quote } from 'shell-quote';

/** Flags that neither move the install nor stop it from following the lockfile. */
const FLAG =
  '--(?:no-(?:audit|fund|progress)|(?:prefer-)?offline|(?:ignore|foreground)-scripts|legacy-peer-deps|force|silent|quiet|(?:omit|include|loglevel)=\\w+)';
const INSTALL = `npm +(?:ci|clean-install|install|i)(?<flags>(?: +${FLAG})*)`;
const CD = "cd +(?:(?<folder>\\w[\\w./-]*)|'(?<quoted>\\w[^'\\n]*)') *&& *";
/** Each is a whole command of a list. The second is how a list in the file is joined. */
const FORMS = [
  `(?:${CD})?(?<install>${INSTALL})`,
  `\\{ (?:${CD})?(?<install>${INSTALL})\\n\\}`,
  `\\( *${CD}(?<install>${INSTALL}) *\\)`,
].map((form) => new RegExp(`${form} *(?:(?:&&|;|\\n)\\s*|$)`, 'dy'));
/** A later command of these could change node_modules and then record that as its own install. */
const CHANGES_PACKAGES = /\b(npm|yarn|pnpm|bun) +(?!run\b|test\b|exec\b)/;

export interface InstallStep {
  /** From the folder that setup runs in. */
  folder: string;
  flags: string;
  /** Where `npm` and its arguments are in the command. */
  start: number;
  end: number;
}

function installAt(command: string, at: number): RegExpExecArray | undefined {
  for (const form of FORMS) {
    form.lastIndex = at;
    const match = form.exec(command);
    if (match) return match;
  }
  return undefined;
}

/** Only leading ones count, because any other command could change what an install does. */
export function installSteps(command: string): { steps: InstallStep[]; hasRest: boolean } {
  const steps: InstallStep[] = [];
  let cwd = '.';
  let at = 0;
  for (let match = installAt(command, at); match; match = installAt(command, at)) {
    const { folder: plain, quoted, flags = '' } = match.groups ?? {};
    const folder = posix.join(cwd, plain ?? quoted ?? '.').replace(/\/$/, '');
    if (folder.startsWith('..') || steps.some((step) => step.folder === folder)) break;
    const [start = 0, end = 0] = match.indices?.groups?.install ?? [];
    steps.push({ folder, flags, start, end });
    if (!match[0].startsWith('(')) cwd = folder;
    at += match[0].length;
  }
  const rest = command.slice(at);
  return { steps: CHANGES_PACKAGES.test(rest) ? [] : steps, hasRest: rest !== '' };
}

/** The scripts that an install runs. They can read and write outside node_modules, so a copy does not replace them. */
export interface InstallScripts {
  /** The dependencies that have one. */
  packages: string[];
  /** The project has one, or a member of its monorepo has. */
  hasOwn: boolean;
}

/** The command for a folder whose node_modules are in place. If the scripts fail on those, it installs after all. */
export function withoutInstalls(command: string, copied: [InstallStep, InstallScripts][]): string {
  return copied.reduceRight((text, [{ start, end, flags }, { packages, hasOwn }]) => {
    const install = command.slice(start, end);
    const parts = [
      quote(['echo', `Muster copied node_modules from an earlier run of ${install}.`]),
      packages.length > 0 && `npm rebuild${flags} -- ${quote(packages)}`,
      hasOwn && `npm install${flags} --no-save --no-audit --no-fund`,
    ];
    return `${text.slice(0, start)}{ ${parts.filter(Boolean).join(' && ')} || ${install}; }${text.slice(end)}`;
  }, command);
}
