// Holds OpenCode's tools to the limits of the sandbox's commands.
import { pathToFileURL } from 'node:url';
import { applyEdits, modify } from 'jsonc-parser';
import type { Runtime } from '../../keeper/client/runtime';
import type { Sandbox } from '../../sandbox/sandbox';
import { fileGuard } from '../kit/file-guard';

const PLUGIN = `
const USES = { read: 'read', grep: 'search', lsp: 'read', write: 'write', edit: 'write', multiedit: 'write', apply_patch: 'write' };
const PATCHED = /^\\s*\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm;

export const MusterSandbox = async ({ directory }) => ({
  'tool.execute.before': async ({ tool }, { args }) => {
    const paths = args.patchText ? [...args.patchText.matchAll(PATCHED)].map(([, path]) => path.trim()) : [args.filePath ?? args.path];
    const reason = USES[tool] && paths.map((path) => refusalOf(USES[tool], path, directory)).find(Boolean);
    if (reason) throw new Error(reason);
  },
});
`;

/** Adds the plugin and the shell to the text of OPENCODE_CONFIG_CONTENT, which may be the user's own. */
export function withSandboxPlugin(content: string, sandbox: Sandbox, runtime: Runtime): string {
  const plugin = pathToFileURL(runtime.writeFile('sandbox.js', fileGuard(sandbox.commandLimits) + PLUGIN)).href;
  const withShell = applyEdits(content, modify(content, ['shell'], sandbox.shell(), {}));
  return applyEdits(withShell, modify(withShell, ['plugin', -1], plugin, {}));
}
