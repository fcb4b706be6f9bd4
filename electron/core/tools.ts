import type { z } from 'zod';
import type { CommandInput, CommandName, CommandResults } from '../../shared/contract/command';
import type { ToolGroup } from '../../shared/contract/teams/constants';

/** A tool's result is cut at this length. */
export const MAX_RESULT_CHARS = 20_000;

/** Runs a command as the agent that called the tool, so the command's own access applies. */
export type CallAsAgent = <Name extends CommandName>(
  name: Name,
  input: CommandInput<Name>,
) => Promise<CommandResults[Name]>;

/** An MCP tool: one or two commands, described and answered in a few words for a model. */
export interface Tool<Input = unknown> {
  name: string;
  group: ToolGroup;
  description: string;
  input: z.ZodType<Input>;
  isReadOnly?: boolean;
  run(input: Input, call: CallAsAgent): Promise<string>;
}

/** Declares a tool. A feature exports its tools from its `tools.ts`, and adds them to `Tools`. */
export const tool = <Input>(name: string, definition: Omit<Tool<Input>, 'name'>): Tool => ({ name, ...definition });

export class Tools {
  readonly all: Tool[] = [];

  add(tools: Tool[]): void {
    for (const added of tools) {
      if (this.all.some(({ name }) => name === added.name)) throw new Error(`The tool ${added.name} is added twice.`);
      this.all.push(added);
    }
  }
}
