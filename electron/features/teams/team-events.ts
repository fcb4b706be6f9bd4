import type { HostEvent } from '../../../shared/contract/events';
import type { EventBus } from '../../core/events';
import type { Database } from '../../store/database';

/** Tells clients that one of the Team panel's lists has changed, once the open transaction has committed. */
export type ListChanged = (part: HostEvent<'team'>['part']) => void;

export function publishListChanges(db: Database, events: EventBus): ListChanged {
  return (part) => db.afterCommit(() => events.publish({ type: 'team', part }));
}
