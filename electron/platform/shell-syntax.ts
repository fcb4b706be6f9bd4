// Reads a line of shell as the simple commands that it runs. Only syntax whose meaning is plain from the text, and the
// same in bash, zsh and dash, is accepted.
import { type Assignment, type Command, parse, type SyntaxNode, type Word, type WordPart } from 'unbash';

export interface ShellWord {
  /** As it was written. */
  text: string;
  /** Without its quotes. */
  value: string;
  /** The value, split at each `*` that is not quoted. */
  pieces: string[];
  /** The shell may replace it with the names of files. */
  isGlob: boolean;
}

export interface SimpleCommand {
  /** The `NAME=value` words before the program. */
  variables: ShellWord[];
  program: ShellWord;
  args: ShellWord[];
}

interface PlainLine {
  commands: SimpleCommand[];
  /** For each command, whether it runs in the line's own shell, and all after it run only if it succeeds. */
  mustSucceed: boolean[];
  obstacle?: undefined;
}

/** `obstacle` names what makes the line more than simple commands, such as "a redirect". */
export type ShellLine = PlainLine | { obstacle: string };

class Obstacle extends Error {}

const REDIRECT = 'a redirect';
const UNUSUAL = 'unusual shell syntax';
const OBSTACLES: Partial<Record<SyntaxNode['type'], string>> = {
  Redirect: REDIRECT,
  Redirected: REDIRECT,
  HereString: REDIRECT,
  HereDoc: 'a here-document',
  CommandExpansion: 'a substitution',
  ProcessSubstitution: 'a substitution',
  ArithmeticExpansion: 'a substitution',
  SimpleExpansion: 'a variable',
  ParameterExpansion: 'a variable',
  BraceExpansion: 'a brace expansion',
  If: 'a condition',
  Case: 'a condition',
  TestCommand: 'a condition',
  For: 'a loop',
  ArithmeticFor: 'a loop',
  While: 'a loop',
  Function: 'a function',
};
const obstacleOf = ({ type }: SyntaxNode): Obstacle => new Obstacle(OBSTACLES[type] ?? UNUSUAL);

/** Shells differ on these: a `$` that bash takes as text, as in zsh's `$=name`, and a word that goes on in the next line. */
function requirePlainText(text: string): void {
  if (/[^\P{Cc}\t\n]/u.test(text)) throw new Obstacle('a control character');
  const unescaped = text.replace(/\\[^\n]/g, '_');
  if (/\$[^\s/|).,:]|`|\\/.test(unescaped)) throw new Obstacle(UNUSUAL);
}

function piecesOf(part: WordPart): string[] {
  switch (part.type) {
    case 'SingleQuoted':
      return [part.value];
    case 'DoubleQuoted':
      return [part.parts.flatMap(piecesOf).join('')];
    case 'Glob':
      if (part.kind === 'bracket') part.parts.forEach(piecesOf);
      return part.kind === 'star' ? ['', ''] : [part.value];
    case 'Literal':
      requirePlainText(part.text);
      return [part.value];
    default:
      throw obstacleOf(part);
  }
}

function wordOf(word: Word): ShellWord {
  const { text, value, pos, end } = word;
  const parts: readonly WordPart[] = word.parts ?? [{ type: 'Literal', text, value, pos, end }];
  const pieces = [''];
  for (const part of parts) {
    const [first = '', ...others] = piecesOf(part);
    pieces.push(`${pieces.pop()}${first}`, ...others);
  }
  return { text, value, pieces, isGlob: parts.some(({ type }) => type === 'Glob') };
}

function assignmentOf({ text, name, value, append, index }: Assignment): ShellWord {
  if (append || index || value.type !== 'Word' || !text.startsWith(`${name}=`)) throw new Obstacle(UNUSUAL);
  const whole = `${name}=${wordOf(value).value}`;
  return { text, value: whole, pieces: [whole], isGlob: false };
}

function simpleCommandOf({ prefix, name, suffix }: Command): SimpleCommand {
  const read = (node: Command['suffix'][number]): ShellWord => {
    if (node.type === 'Word') return wordOf(node);
    if (node.type === 'Assignment') return assignmentOf(node);
    throw obstacleOf(node);
  };
  const [variables, args] = [prefix.map(read), suffix.map(read)];
  if (!name) throw new Obstacle('a variable');
  const program = wordOf(name);
  if (program.isGlob) throw new Obstacle("a * or another wildcard in the program's name");
  return { variables, program, args };
}

function commandsIn(node: SyntaxNode): SimpleCommand[] {
  switch (node.type) {
    case 'Script':
    case 'CompoundList':
    case 'AndOr':
    case 'Pipeline':
      return node.commands.flatMap(commandsIn);
    case 'Statement':
      return commandsIn(node.command);
    case 'Subshell':
    case 'BraceGroup':
      return commandsIn(node.body);
    case 'Command':
      return [simpleCommandOf(node)];
    default:
      throw obstacleOf(node);
  }
}

function mustSucceedIn({ commands: [first, ...others] }: ReturnType<typeof parse>): boolean[] {
  const list = others.length === 0 ? first?.command : undefined;
  if (list?.type === 'Command') return [true];
  if (list?.type !== 'AndOr' || list.operators.includes('||')) return [];
  return list.commands.flatMap((node) => commandsIn(node).map(() => node.type === 'Command'));
}

/** The commands of pipelines, lists and groups, in the order that they were written. */
export function readShellLine(line: string): ShellLine {
  try {
    const script = parse(line);
    const commands = commandsIn(script);
    return script.errors?.length ? { obstacle: 'a syntax error' } : { commands, mustSucceed: mustSucceedIn(script) };
  } catch (error) {
    if (error instanceof Obstacle) return { obstacle: error.message };
    throw error;
  }
}

export const wordsIn = ({ variables, program, args }: SimpleCommand): ShellWord[] => [...variables, program, ...args];

/** One space between its words, each as it was written. */
export const commandText = (command: SimpleCommand): string =>
  wordsIn(command)
    .map(({ text }) => text)
    .join(' ');
