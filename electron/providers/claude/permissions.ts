// What Claude asks before it uses a tool, and the answers that it takes. Both views use the same format.

import { z } from 'zod';
import { optional } from '../kit/schemas';
import { type Answer, type DriverContext, TOOL_SERVER } from '../provider';
import { APPROVAL_TITLES, describePlan, describeQuestions, type RequestDescription, SESSION_SCOPES } from '../requests';
import { findAskRule } from './ask-rules';
import { describeTool, proposedDiff, type ToolInput } from './tools';
import { readUserSettings } from './user-settings';

export const suggestionsSchema = z
  .array(z.object({ type: z.string(), behavior: z.string().optional(), rules: z.array(z.unknown()).optional() }))
  .catch([]);

/** What it takes to answer a permission request. */
export const permissionSchema = z.object({
  tool: z.string(),
  /** Kept only where an answer has to give it back. */
  input: optional(z.record(z.string(), z.unknown())),
  /** The updates that allow similar calls for the rest of the session. */
  forSession: optional(z.array(z.record(z.string(), z.unknown()))),
});
type Permission = z.infer<typeof permissionSchema>;

const questionsSchema = z
  .array(
    z.object({
      question: z.string(),
      multiSelect: z.boolean().catch(false),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })).catch([]),
    }),
  )
  .catch([]);

const setMode = (mode: string): Permission['forSession'] => [{ type: 'setMode', mode, destination: 'session' }];

interface Asked {
  tool: string;
  input: ToolInput;
  suggestions: z.output<typeof suggestionsSchema>;
  /** Where Claude's shell is. */
  cwd: string | undefined;
}

type Launch = Pick<DriverContext, 'cwd' | 'settings'> & { memory: { launch: { configDir: string } } };

function onlyExactReason({ tool, suggestions }: Asked, command: string, launch: Launch): string | undefined {
  if (tool !== 'Bash') return `It is a ${tool} command.`;
  const { cwd, settings, memory } = launch;
  const rule = findAskRule(command, readUserSettings(memory.launch.configDir, cwd, settings.args));
  if (rule) return `Your Claude Code settings ask about ${rule}.`;
  // Claude suggests nothing where no allow rule of its own would count, as when a hook has told it to ask.
  return suggestions.length === 0 ? 'A hook of yours or a check of its own makes Claude Code ask about it.' : undefined;
}

export function describePermission(
  asked: Asked,
  launch: Launch,
): { described: RequestDescription; permission: Permission } {
  const { tool, input, suggestions } = asked;
  if (tool === 'AskUserQuestion') {
    const questions = questionsSchema.parse(input.questions).map(({ question, options, multiSelect }) => ({
      id: question,
      text: question,
      choices: options,
      isMultiple: multiSelect,
    }));
    return { described: describeQuestions(questions), permission: { tool, input } };
  }
  if (tool === 'ExitPlanMode') {
    const described = describePlan(typeof input.plan === 'string' ? input.plan : '');
    return { described, permission: { tool, input, forSession: setMode('acceptEdits') } };
  }

  const { tool: kind, title } = describeTool(tool, input, launch.cwd);
  const command = kind === 'run' && typeof input.command === 'string' ? input.command : undefined;
  const diff = kind === 'edit' ? proposedDiff(input) : undefined;
  const detail = diff ?? command ?? JSON.stringify(input, undefined, 2);
  // As Claude suggests them, the rules would be written into the repository.
  const rules = suggestions
    .filter(({ type, behavior }) => type === 'addRules' && behavior === 'allow')
    .map((update) => ({ ...update, destination: 'session' }));
  const takesAllEdits = kind === 'edit' && suggestions.some(({ type }) => type === 'setMode');
  return {
    described: {
      kind: 'approval',
      title: APPROVAL_TITLES[kind],
      summary: title,
      detail: detail === title ? undefined : detail,
      isDiff: diff !== undefined,
      // In plan mode Claude asks even for tools that it was told to allow.
      isGranted: tool.startsWith(`mcp__${TOOL_SERVER}__`) || undefined,
      // The command's text does not show that it leaves the sandbox, so it cannot be allowed permanently.
      command: input.dangerouslyDisableSandbox ? undefined : command,
      cwd: command && asked.cwd,
      onlyExactReason: command && onlyExactReason(asked, command, launch),
      sessionScope: takesAllEdits ? SESSION_SCOPES.edits : rules.length > 0 ? SESSION_SCOPES.alike : undefined,
    },
    permission: { tool, forSession: takesAllEdits ? setMode('acceptEdits') : rules },
  };
}

export function permissionReply({ tool, input, forSession }: Permission, answer: Answer): object {
  const { decision, text, answers, isForSession } = answer;
  if (decision === 'deny') return { behavior: 'deny', message: text ?? 'The user denied this.' };
  const chosen = answers && Object.entries(answers).map(([question, given]) => [question, given.join(', ')]);
  return {
    behavior: 'allow',
    updatedInput: chosen ? { ...input, answers: Object.fromEntries(chosen) } : input,
    updatedPermissions: isForSession ? forSession : tool === 'ExitPlanMode' ? setMode('default') : undefined,
  };
}
