import which from 'which';
import type { ProviderInfo } from '../../../shared/contract/providers/schemas';
import type { AcpAgent } from '../../../shared/contract/settings/schemas';
import { commandWords } from '../../../shared/format/command-line';
import { newSecret } from '../../platform/secrets';
import type { Environment } from '../../platform/spawn';
import { checkArguments, checkOptions, notFound, versionOf } from '../kit/cli';
import { withParsedMemory } from '../kit/memory';
import type { Extensions, Provider } from '../provider';
import { AcpDriver, type Command } from './driver';
import { geminiNeeds, geminiVariables } from './gemini-sandbox';
import { memorySchema } from './memory';
import { OpenCode } from './opencode';
import { opencodeExtensions } from './opencode-extensions';
import { needsByName, opencodeNeeds } from './sandbox';
import { listSessions } from './sessions';

interface Preset extends Command {
  program: string;
  installCommand?: string;
  sessionVariables?: RegExp;
  extensions?: Extensions;
  signIn?: string[];
  /** It is known to start each command in a new shell. ACP does not say. */
  hasFreshShells?: boolean;
  /** By default its folders are found by its name. */
  sandboxNeeds?: Provider['sandboxNeeds'];
  /** The variables to add when it is started only to list its sessions. */
  listingEnv?(): Environment;
  /** Arguments that would take the session or the permissions out of Muster's hands. */
  reserved?: Record<'session' | 'permissions', string>;
}

function acpProvider(preset: Preset): Provider {
  const { id, label, installCommand, reserved } = preset;
  const info: ProviderInfo = {
    id,
    label,
    views: ['chat'],
    modes: ['ask', 'edits', 'plan', 'sandbox', 'full'],
    options: [],
    can: { resume: true, transcript: true },
  };
  return {
    info,
    kind: 'agent',
    needsGit: true,
    mayKeepShellFolder: !preset.hasFreshShells,
    sessionVariables: preset.sessionVariables,
    extensions: preset.extensions,
    sandboxNeeds: preset.sandboxNeeds ?? ((env) => needsByName([id, preset.program], env)),
    accounts: { signIn: preset.signIn, variables: () => ({}) },
    listSessions: (program, env, folders) =>
      listSessions(program, preset.args, { ...env, ...preset.listingEnv?.() }, folders),
    // A command that the user added may be a wrapper, whose version says nothing.
    versionOf: installCommand ? versionOf : undefined,
    check(settings) {
      checkOptions(info, settings);
      if (reserved) checkArguments(settings.args, reserved);
    },
    // Only a session reveals the models and the sign-in, and an ACP agent is too heavy to start for that.
    async probe(env, program = preset.program) {
      const path = await which(program, { path: env.PATH, nothrow: true });
      return path ? { state: 'ready', path, models: [] } : notFound(label, program, installCommand);
    },
    createDriver: (context) => new AcpDriver(withParsedMemory(context, memorySchema), preset),
  };
}

export const opencode = acpProvider({
  id: 'opencode',
  label: 'OpenCode',
  program: 'opencode',
  args: ['acp'],
  hasFreshShells: true,
  installCommand: 'npm install -g opencode-ai',
  sessionVariables: /^OPENCODE(_SESSION_ID|_PID)?$/,
  extensions: opencodeExtensions,
  signIn: ['auth', 'login'],
  sandboxNeeds: opencodeNeeds,
  reserved: { session: '--cwd', permissions: '--hostname --mdns --cors' },
  // By default it serves its whole API on loopback with no password.
  listingEnv: () => ({ OPENCODE_SERVER_PASSWORD: newSecret() }),
  companion: (context) => new OpenCode(context),
});

export const gemini = acpProvider({
  id: 'gemini',
  label: 'Gemini',
  program: 'gemini',
  args: ['--acp'],
  hasFreshShells: true,
  installCommand: 'npm install -g @google/gemini-cli',
  sessionVariables: /^GEMINI_CLI$/,
  sandboxNeeds: geminiNeeds,
  // In a folder that it does not trust it has no MCP servers, nor Muster's.
  variables: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  sandboxVariables: geminiVariables,
  isNode: true,
  reserved: { session: '--resume -r --prompt -p', permissions: '--yolo -y --approval-mode --allowed-tools' },
});

export function customAcpAgent({ id, command }: AcpAgent): Provider {
  const [program, ...args] = commandWords(command);
  return acpProvider({ id, label: id, program, args });
}
