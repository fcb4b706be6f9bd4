// Holds OpenCode's tools, and all that it starts or loads, to the limits of the sandbox's commands.
import { pathToFileURL } from 'node:url';
import { applyEdits, modify } from 'jsonc-parser';
import type { Runtime } from '../../keeper/client/runtime';
import type { Environment } from '../../platform/spawn';
import type { Sandbox } from '../../sandbox/sandbox';
import { fileGuard } from '../kit/file-guard';
import { processGuard } from '../kit/process-guard';
import { showProject } from './opencode-project';

const PLUGIN = `
const USES = { read: 'read', grep: 'search', lsp: 'read', task: 'read', write: 'write', edit: 'write', multiedit: 'write', apply_patch: 'write' };
const PATCHED = /^\\s*\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm;
// OpenCode attaches each file that a subagent's prompt mentions, by its path from the top of the worktree.
const MENTIONED = /@(?=(\\.?[^\\s\`,.]*(?:\\.[^\\s\`,.]+)*))/g;

export const MusterSandbox = async ({ directory, worktree }) => ({
  'tool.execute.before': async ({ tool }, { args }) => {
    const [text, pattern, from] = tool === 'task' ? [args.prompt, MENTIONED, worktree] : [args.patchText, PATCHED, directory];
    const paths = text ? [...text.matchAll(pattern)].map(([, path]) => path.trim()) : [args.filePath ?? args.path];
    const reason = USES[tool] && paths.map((path) => refusalOf(USES[tool], path, from)).find(Boolean);
    if (reason) throw new Error(reason);
  },
});
`;

/** A second loader in OpenCode takes plugins from the project even when told not to, if `access` finds its settings. */
const PRELOAD = `
delete process.env.BUN_INSPECT_PRELOAD;
const files = process.getBuiltinModule('fs');
const { access } = files;
const isOfProject = (path) => /\\/(\\.opencode|opencode\\.jsonc?)$/.test(path) && globalThis.musterGuard.mayBeAgents(path);
files.access = (path, ...rest) => access(isOfProject(String(path)) ? '' : path, ...rest);
`;

const REQUIRE_GUARD = `
if (!globalThis.musterGuard) {
  console.error('This OpenCode did not load the guard that keeps the project from its login, so it cannot run in the sandbox.');
  process.exit(1);
}
`;

const withSetting = (content: string, path: (string | number)[], value: unknown): string =>
  applyEdits(content, modify(content, path, value, {}));

/** The variables of a launch. OPENCODE_CONFIG_CONTENT may have the user's own text. */
export async function sandboxVariables(sandbox: Sandbox, env: Environment, runtime: Runtime): Promise<Environment> {
  const source = fileGuard(sandbox.commandLimits) + PLUGIN + (sandbox.project ? REQUIRE_GUARD : '');
  const plugin = pathToFileURL(runtime.writeFile('sandbox.js', source)).href;
  const withShell = withSetting(env.OPENCODE_CONFIG_CONTENT || '{}', ['shell'], sandbox.scripts.shell());
  const content = withSetting(withShell, ['plugin', -1], plugin);
  if (!sandbox.project) return { OPENCODE_CONFIG_CONTENT: content };
  const guard = runtime.writeFile('guard.js', processGuard(sandbox) + PRELOAD);
  return {
    ...(await showProject(sandbox.project, sandbox.shownFolder('opencode'), env)),
    // The one way to run a module before a program that Bun has compiled.
    BUN_INSPECT_PRELOAD: guard,
    // Its git runs as a command, which cannot write the snapshots. Only its own interface uses them.
    OPENCODE_CONFIG_CONTENT: withSetting(content, ['snapshot'], false),
  };
}
