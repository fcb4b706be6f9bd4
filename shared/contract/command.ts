import type { z } from 'zod';
import type { CommandAccess } from './access';

export interface Command<
  Name extends string = string,
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
> {
  name: Name;
  input: Input;
  output: Output;
  access: CommandAccess;
}

/** Declares a command. In an input, `agent` names the agent that it acts on, and `host` the host that runs it. */
export function command<Name extends string, Input extends z.ZodObject, Output extends z.ZodType>(
  name: Name,
  { input, output, access = {} }: { input: Input; output: Output; access?: CommandAccess<z.output<Input>> },
): Command<Name, Input, Output> {
  // The rules are only ever given what `input` has parsed.
  return { name, input, output, access: access as CommandAccess };
}

/** The commands that a module exports, by name. */
export type DeclaredIn<Module> = {
  [Key in keyof Module as Module[Key] extends { name: infer Name extends string; access: object }
    ? Name
    : never]: Module[Key];
};

/**
 * Every command, by name. Each file of commands adds its own:
 *
 *     declare module '../command' {
 *       interface Commands extends DeclaredIn<typeof import('./commands')> {}
 *     }
 */
// biome-ignore lint/suspicious/noEmptyInterface: each feature adds to it
export interface Commands {}

export type CommandName = keyof Commands;
/** What a caller sends. */
export type CommandInput<Name extends CommandName> = z.input<Commands[Name]['input']>;
/** What a handler gets: the input after parsing, with its defaults. */
export type CommandParams<Name extends CommandName> = z.output<Commands[Name]['input']>;
export type CommandResults = { [Name in CommandName]: z.output<Commands[Name]['output']> };
