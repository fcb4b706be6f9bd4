// For each request of the app-server: how it is shown to the user, and how their answer is sent.
import { describeElicitation, elicitationReply } from '../kit/elicitation';
import type { Answer } from '../provider';
import { APPROVAL_TITLES, describeQuestions, type RequestDescription, SESSION_SCOPES } from '../requests';
import { describePatch } from './items';
import type { Item, ServerRequest } from './protocol';
import { bareCommand } from './shell-wrapper';

export interface RequestKind {
  describe(params: ServerRequest, context: { cwd: string; patch?: Item }): RequestDescription;
  reply(params: ServerRequest, answer: Answer): object;
}

/** The reason is the only sign that a `prompt` rule of the user's is why Codex asks. */
const PROMPT_RULE = /` requires approval( by policy|:)/;

const decide = (_: ServerRequest, { decision, isForSession }: Answer): object => ({
  decision: decision === 'deny' ? 'decline' : isForSession ? 'acceptForSession' : 'accept',
});

export const REQUEST_KINDS: Record<string, RequestKind> = {
  'item/commandExecution/requestApproval': {
    describe: ({ command: wrapped, reason, cwd: folder, networkApprovalContext, additionalPermissions }, { cwd }) => {
      const command = bareCommand(wrapped);
      const more = networkApprovalContext ?? additionalPermissions;
      const elsewhere = folder !== undefined && folder !== cwd ? `In ${folder}` : '';
      return {
        kind: 'approval',
        title: APPROVAL_TITLES.run,
        summary: command || (reason ?? ''),
        detail: [reason, elsewhere, more && JSON.stringify(more)].filter(Boolean).join('\n'),
        // The same command does something else in another folder, so it cannot be allowed permanently.
        command: more || elsewhere ? undefined : command,
        onlyExactReason: PROMPT_RULE.test(reason ?? '') ? 'One of your Codex rules asks about it.' : undefined,
        sessionScope: SESSION_SCOPES.alike,
      };
    },
    reply: decide,
  },
  'item/fileChange/requestApproval': {
    describe: ({ reason }, { cwd, patch }) => {
      const { title = reason ?? 'Codex did not say which', diff } = patch ? describePatch(patch, cwd) : {};
      return {
        kind: 'approval',
        title: APPROVAL_TITLES.edit,
        summary: title,
        detail: diff,
        isDiff: true,
        sessionScope: SESSION_SCOPES.alike,
      };
    },
    reply: decide,
  },
  'item/permissions/requestApproval': {
    describe: ({ reason, permissions }) => ({
      kind: 'approval',
      title: 'Wants more permissions',
      summary: JSON.stringify(permissions) ?? '',
      detail: reason,
      sessionScope: SESSION_SCOPES.alike,
    }),
    reply: ({ permissions }, { decision, isForSession }) => ({
      permissions: decision === 'allow' ? permissions : {},
      scope: isForSession ? 'session' : 'turn',
    }),
  },
  'mcpServer/elicitation/request': {
    describe: ({ serverName: server, message, requestedSchema: schema, url, _meta: meta }) =>
      meta.codex_approval_kind
        ? {
            kind: 'approval',
            title: APPROVAL_TITLES.other,
            summary: message,
            detail: JSON.stringify(meta.tool_params, undefined, 2),
          }
        : describeElicitation({ server, message, schema, url }),
    reply: ({ requestedSchema }, answer) => elicitationReply(requestedSchema, answer),
  },
  'item/tool/requestUserInput': {
    describe: ({ questions }) =>
      describeQuestions(questions.map(({ id, question, options }) => ({ id, text: question, choices: options }))),
    reply: (_, { answers = {} }) => ({
      answers: Object.fromEntries(Object.entries(answers).map(([id, given]) => [id, { answers: given }])),
    }),
  },
};
