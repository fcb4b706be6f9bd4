import { z } from 'zod';
import { MODES } from '../../../shared/contract/agents/constants';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import { checkOptions, probeCli } from '../kit/cli';
import { withParsedMemory } from '../kit/memory';
import type { Provider } from '../provider';
import { readCommand } from './command-line';
import { CodexDriver } from './driver';
import { extensions } from './extensions';
import { KEY_VARIABLE } from './hidden-key';
import { loginSchema } from './login';
import { memorySchema } from './memory';
import { queryAppServer } from './query';
import { rereadSettings, sandboxNeeds } from './sandbox';
import { sessionFiles } from './session-files';
import { checkExtraArguments, PERMISSION_CHOICES, profilePath, readProfile } from './settings';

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

/** Each of these chooses who is billed, or where requests go. */
const LOGIN_VARIABLES = [
  'OPENAI_API_KEY',
  'OPENAI_BASE_URL',
  'OPENAI_ORGANIZATION',
  'OPENAI_PROJECT',
  'OPENAI_FEDERATION_RULE_ID',
  'OPENAI_IDENTITY_TOKEN_FILE',
  'OPENAI_IDENTITY_TOKEN_SOURCE',
  'CODEX_API_KEY',
  'CODEX_ACCESS_TOKEN',
];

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

export const codex: Provider = {
  info,
  kind: 'agent',
  needsGit: true,
  sessionVariables: /^CODEX_(THREAD_ID|SESSION_ID|TURN_ID|CI|SANDBOX.*|MANAGED_.*)$/,
  extensions,
  sessionFiles,
  readCommand,
  sandboxNeeds,
  rereadSettings,

  accounts: {
    signIn: ['login'],
    api: 'responses',
    variables: ({ folder }, key) => ({
      ...(folder && { CODEX_HOME: folder }),
      ...Object.fromEntries(LOGIN_VARIABLES.map((name) => [name, undefined])),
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
        async query(run) {
          const replies = await queryAppServer(run, { 'account/read': {}, 'model/list': {} });
          // A custom model provider needs no sign-in.
          const account = loginSchema.safeParse(replies['account/read']).data;
          const listed = modelsSchema.safeParse(replies['model/list']).data?.data ?? [];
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

  createDriver: (context) => new CodexDriver(withParsedMemory(context, memorySchema)),
};
