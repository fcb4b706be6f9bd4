import { z } from 'zod';
import { MODES } from '../../../shared/agent';
import type { ProviderInfo } from '../../../shared/provider';
import { parseJson } from '../../platform/lines';
import { checkOptions, probeCli } from '../cli';
import type { Provider } from '../provider';
import { readCommand } from './command-line';
import { INITIALIZE } from './connection';
import { CodexDriver } from './driver';
import { extensions } from './extensions';
import { sessionFiles } from './outside';
import { checkExtraArguments, KEY_VARIABLE, PERMISSION_CHOICES, profilePath, readProfile } from './settings';

const info: ProviderInfo = {
  id: 'codex',
  label: 'Codex',
  views: ['terminal', 'chat'],
  modes: [...MODES],
  options: [
    { key: 'sandbox', label: 'Sandbox', choices: PERMISSION_CHOICES.sandbox, isPermission: true },
    { key: 'approvalPolicy', label: 'Approval policy', choices: PERMISSION_CHOICES.approvalPolicy, isPermission: true },
    { key: 'reviewer', label: 'Approvals reviewer', choices: PERMISSION_CHOICES.reviewer, isPermission: true },
    { key: 'profile', label: 'Profile', isPermission: false },
    { key: 'webSearch', label: 'Web search', choices: ['disabled', 'cached', 'live'], isPermission: false },
  ],
  accounts: ['folder', 'key', 'endpoint'],
  can: { resume: true, transcript: true, steer: true, images: true, fork: true, compact: true, review: true },
};

const QUESTIONS = [
  { id: 'hello', method: 'initialize', params: INITIALIZE },
  { method: 'initialized' },
  { id: 'account', method: 'account/read', params: {} },
  { id: 'models', method: 'model/list', params: {} },
];

const accountSchema = z.object({ account: z.unknown().optional(), requiresOpenaiAuth: z.boolean() });
const modelsSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      displayName: z.string(),
      isDefault: z.boolean(),
      inputModalities: z.array(z.string()).catch(['image']),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    }),
  ),
});

function replyTo(id: string, stdout: string): { result?: unknown } | undefined {
  const replies = stdout
    .split('\n')
    .map((line) => parseJson(line) as { id?: unknown; result?: unknown } | null | undefined);
  return replies.find((reply) => reply?.id === id) ?? undefined;
}

export const codex: Provider = {
  info,
  isPersonal: false,
  identity: /^CODEX_(THREAD_ID|SESSION_ID|TURN_ID|CI|SANDBOX.*|MANAGED_.*)$/,
  extensions,
  sessionFiles,
  readCommand,

  accounts: {
    signIn: ['login'],
    variables: ({ folder }, key) => ({
      ...(folder && { CODEX_HOME: folder }),
      OPENAI_API_KEY: undefined,
      CODEX_API_KEY: undefined,
      [KEY_VARIABLE]: key,
    }),
  },

  check(settings) {
    checkOptions(info, settings);
    checkExtraArguments(settings.args);
  },

  async checkFiles(settings, env) {
    await readProfile(profilePath(settings, env));
  },

  probe: (env, program) =>
    probeCli(
      {
        label: 'Codex',
        command: 'codex',
        installCommand: 'npm install -g @openai/codex',
        signInCommand: 'codex login',
        async inquire(ask) {
          const { stdout } = await ask(['app-server'], {
            input: QUESTIONS.map((question) => `${JSON.stringify(question)}\n`).join(''),
            isComplete: (output) => Boolean(replyTo('account', output) && replyTo('models', output)),
          });
          // A custom model provider needs no sign-in.
          const account = accountSchema.safeParse(replyTo('account', stdout)?.result).data;
          const listed = modelsSchema.safeParse(replyTo('models', stdout)?.result).data?.data ?? [];
          return {
            isSignedIn: !account?.requiresOpenaiAuth || Boolean(account.account),
            models: listed.map(({ id, displayName, isDefault, inputModalities, supportedReasoningEfforts }) => ({
              id,
              label: displayName,
              efforts: supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
              isDefault,
              isTextOnly: !inputModalities.includes('image'),
            })),
          };
        },
      },
      env,
      program,
    ),

  drive: (context) => new CodexDriver(context),
};
