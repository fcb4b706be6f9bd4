import type { Finding } from '../../../shared/contract/radar/schemas';
import { useHost } from '../../shell/store';

const indexes = new WeakMap<Finding[], Map<string, Finding[]>>();

function byAgent(findings: Finding[]): Map<string, Finding[]> {
  const index = indexes.get(findings) ?? new Map<string, Finding[]>();
  if (indexes.has(findings)) return index;
  for (const finding of findings)
    for (const agentId of finding.agentIds) index.set(agentId, [...(index.get(agentId) ?? []), finding]);
  indexes.set(findings, index);
  return index;
}

const NONE: Finding[] = [];

/** The radar's findings about one agent. */
export const useFindings = (agentId: string): Finding[] =>
  useHost(({ findings }) => byAgent(findings).get(agentId) ?? NONE);
