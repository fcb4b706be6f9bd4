// What programs outside the sandbox load from the user's own checkout without being asked to.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { z } from 'zod';
import { listed } from '../../../shared/util/text';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { namesIn } from '../../platform/file-tail';

const SHELL_SETTINGS = /^(\.envrc|\.?mise(\..*toml)?|\.tool-versions)$/;
/** The runner protects the rest of git's files. */
const OTHERS = `.git .husky .githooks .gitmodules .muster .config/mise .config/mise.toml .vscode .idea .zed
  .claude .mcp.json .codex .opencode opencode.json opencode.jsonc .pi .gemini .qwen .cursor`.split(/\s+/);

export const isShellSetting = (name: string): boolean => SHELL_SETTINGS.test(name);

/** Those that exist in these folders. */
export const usedOutside = (folders: string[]): string[] =>
  [...new Set(folders)]
    .flatMap((folder) => [...OTHERS, ...namesIn(folder).filter(isShellSetting)].map((name) => join(folder, name)))
    .filter(existsSync);

/**
 * Linux can protect only a path that exists, so the user is told of each that appears. Returns the function to call at
 * a launch in place, with the root of the checkout first.
 */
export function reportNewSettings(agents: Agents): (agent: AgentHandle, folders: string[]) => void {
  const schema = z.object({ folders: z.array(z.string()), paths: z.array(z.string()) });
  const known = agents.slice('sandbox-used-outside', schema, { onArchive: 'drop' });
  const look = (agent: AgentHandle, folders: string[]): void => {
    const paths = usedOutside(folders).filter((path) => !path.endsWith('/.git'));
    const before = known.get(agent)?.paths ?? paths;
    const added = paths.filter((path) => !before.includes(path)).map((path) => relative(folders[0] ?? '', path));
    known.set(agent, { folders, paths });
    if (added.length > 0)
      agent.note(
        `New in your checkout: ${listed(added)}. Your shell, editor or other agents may run what is there, outside the sandbox. If you did not add it, read it first.`,
      );
  };
  agents.addHooks({
    onChange(agent, { type }) {
      const folders = (type === 'turn-ended' || type === 'stopped') && known.get(agent)?.folders;
      if (!folders) return;
      look(agent, folders);
      if (type === 'stopped') known.set(agent, undefined);
    },
  });
  return look;
}
