import { MODES } from '../../../shared/contract/agents/constants';
import type { Offers, ProviderInfo } from '../../../shared/contract/providers/schemas';
import { parseJson } from '../../platform/lines';
import { checkOptions, probeCli, type RunCli } from '../kit/cli';
import { withParsedMemory } from '../kit/memory';
import type { Provider } from '../provider';
import { accounts } from './accounts';
import { agentFiles } from './agent-files';
import { checkExtraArguments, NARROW_PERMISSION_MODES } from './arguments';
import { ChatDriver } from './chat-driver';
import { readCommand } from './command-line';
import { extensions } from './extensions';
import { hasDeclinedKey } from './login';
import { memorySchema } from './memory';
import { sandboxNeeds } from './sandbox';
import { sessionFiles } from './session-files';
import { lineSchema, offersIn, PROTOCOL, STREAM_ARGUMENTS } from './stream';
import { TerminalDriver } from './terminal-driver';

const info: ProviderInfo = {
  id: 'claude',
  label: 'Claude',
  views: ['terminal', 'chat'],
  modes: [...MODES],
  options: [
    { key: 'permissionMode', label: "Claude's permission mode", choices: NARROW_PERMISSION_MODES, isPermission: true },
  ],
  accounts: ['folder', 'key', 'endpoint'],
  can: { resume: true, transcript: true, steer: true, images: true, fork: true, compact: true },
};

/** The handshake lists the models without calling one. Hooks and MCP servers are turned off for it. */
async function listOffers(run: RunCli): Promise<Offers> {
  const isolation = ['--setting-sources', 'user', '--strict-mcp-config', '--settings', '{"disableAllHooks":true}'];
  const { stdout } = await run([...STREAM_ARGUMENTS, ...isolation], {
    input: `${JSON.stringify(PROTOCOL.callLine('1', { subtype: 'initialize' }))}\n`,
    isComplete: (output) => output.includes('"control_response"') && output.endsWith('\n'),
  });
  const [offers] = stdout
    .split('\n')
    .flatMap((line) => offersIn(lineSchema.safeParse(parseJson(line)).data?.response?.response) ?? []);
  return offers ?? { models: [], commands: [] };
}

export const claude: Provider = {
  info,
  kind: 'agent',
  needsGit: true,
  mayKeepShellFolder: true,
  sessionVariables:
    /^CLAUDE(CODE|_(PID|EFFORT|PROJECT_DIR|ENV_FILE)|_CODE_(ENTRYPOINT|SSE_PORT|PROVIDER_MANAGED_BY_HOST|EXECPATH|CHILD_SESSION|SESSION_.*|MESSAGING_.*))$/,
  hasOwnInbox: true,
  agentFiles,
  extensions,
  sessionFiles,
  readCommand,
  accounts,
  sandboxNeeds,

  check(settings) {
    checkOptions(info, settings);
    checkExtraArguments(settings.args);
  },

  probe: (env, program) =>
    probeCli(
      {
        label: 'Claude Code',
        command: 'claude',
        installCommand: 'npm install -g @anthropic-ai/claude-code',
        signInCommand: 'claude auth login',
        async query(run) {
          const [status, offers] = await Promise.all([run(['auth', 'status']), listOffers(run)]);
          return { isSignedIn: !/"loggedIn":\s*false/.test(status.stdout), ...offers };
        },
      },
      hasDeclinedKey(env) ? { ...env, ANTHROPIC_API_KEY: '' } : env,
      program,
    ),

  createDriver: (given) => {
    const context = withParsedMemory(given, memorySchema);
    return context.view === 'chat' ? new ChatDriver(context) : new TerminalDriver(context);
  },
};
