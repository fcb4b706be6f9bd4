import type { Resources } from '../../shared/contract/agents/schemas';
import { listProcesses, type ProcessTree, treeMembers } from '../platform/processes';
import { usageOf } from '../platform/usage';

/** Of agents and of jobs. */
export async function resourcesOf(trees: { name: string; tree: ProcessTree }[]): Promise<Resources[]> {
  const listed = listProcesses();
  const running = trees.map(({ name, tree }) => ({
    agent: name,
    pids: treeMembers(tree, listed).map(({ pid }) => pid),
  }));
  const usages = await usageOf(running.map(({ pids }) => pids));
  return running.map(({ agent }, index) => {
    const usage = usages[index] ?? [];
    const total = (figure: 'cpuPercent' | 'memoryKb'): number => usage.reduce((sum, each) => sum + each[figure], 0);
    const ports = [...new Set(usage.flatMap((each) => each.ports))].sort((a, b) => a - b);
    return {
      agent,
      processes: usage.length,
      cpuPercent: Math.max(0, Math.round(total('cpuPercent'))),
      memoryMb: Math.round(total('memoryKb') / 1024),
      ports,
    };
  });
}
