import type { Agents } from '../../agents/agents';
import type { InstalledClis } from '../../providers/installed';
import type { Registry } from '../../providers/registry';
import { requirePrograms } from '../../sandbox/availability';
import { sandboxFolder } from '../../sandbox/folder';
import type { Store } from '../../store/store';
import type { SetupConfig } from '../worktrees/setup';
import type { WorkingCopies } from '../worktrees/working-copy';
import { requestFor } from './agent-sandbox';
import { Sandboxes } from './sandboxes';

interface Deps {
  home: string;
  entriesDir: string;
  store: Store;
  agents: Agents;
  providers: Registry;
  installed: InstalledClis;
  workingCopies: WorkingCopies;
  setup: SetupConfig;
  accountFolders(): string[];
}

export function registerSandbox(deps: Deps): { sandboxes: Sandboxes } {
  const { home, store, agents, workingCopies } = deps;
  const sandboxes = new Sandboxes(deps);
  agents.addHooks({
    requireSandbox: async () => void requirePrograms(await sandboxes.availability()),
    openSandbox: async (agent, launch) =>
      sandboxes.open(await requestFor(workingCopies.of(agent), launch, store.files)),
    onRemoved: ({ record }) => store.trash.discard(sandboxFolder(home, record.id).path),
  });
  return { sandboxes };
}
