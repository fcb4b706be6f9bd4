import { unreadableSnapshot } from '../../shared/contract/host/commands';
import type { Doctor } from '../core/doctor';
import type { EventBus } from '../core/events';
import type { Snapshot } from '../core/snapshot';
import type { Store } from '../store/store';

interface Deps {
  store: Store;
  snapshot: Snapshot;
  doctor: Doctor;
  events: EventBus;
}

/** Names the stored records that were set aside, in the window and in `muster doctor`. */
export function reportUnreadableRecords({ store: { records }, snapshot, doctor, events }: Deps): void {
  snapshot.add(unreadableSnapshot, () => ({ unreadable: records.problems }));
  doctor.add(() => records.problems);
  records.onSetAside = () => events.publish({ type: 'unreadable', unreadable: records.problems });
}
