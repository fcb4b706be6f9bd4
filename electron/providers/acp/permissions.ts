import { MusterError } from '../../../shared/contract/errors';
import type { Answer } from '../provider';
import type { LaunchMemory } from './memory';

export function outcomeOf({ options }: LaunchMemory['asks'][string], { decision, isForSession }: Answer): object {
  const kind = decision === 'deny' ? 'reject_once' : isForSession ? 'allow_always' : 'allow_once';
  const optionId = options.find((option) => option.kind === kind)?.optionId;
  if (optionId !== undefined) return { outcome: 'selected', optionId };
  if (decision === 'deny') return { outcome: 'cancelled' };
  throw new MusterError('unsupported', 'The agent does not offer that answer.');
}
