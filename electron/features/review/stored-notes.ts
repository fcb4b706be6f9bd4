import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { Git } from '../../git/run';
import type { SnapshotStore } from '../../git/store';
import { NO_NOTES, type ReviewNotes, reviewNotesSchema } from './review-notes';

const ownerOf = (agentId: string): string => `agents/${agentId}/review`;

const objectsIn = ({ reviewed, reviewedBase, comments }: ReviewNotes): string[] =>
  [...comments.map(({ blob }) => blob), reviewedBase, reviewed].filter((id) => id !== undefined);

/** The review notes on this host's agents, and the git objects that they refer to. */
export class StoredReviewNotes {
  private readonly objects: SnapshotStore;
  private readonly slice: Slice<ReviewNotes, ReviewNotes>;

  constructor(agents: Agents, objects: SnapshotStore) {
    this.objects = objects;
    this.slice = agents.slice('review', reviewNotesSchema, { empty: NO_NOTES, isLazy: true });
  }

  of(agent: AgentHandle): ReviewNotes {
    return this.slice.get(agent);
  }

  update(agent: AgentHandle, change: (notes: ReviewNotes) => ReviewNotes): void {
    if (!agent.isDisposed) this.slice.set(agent, change(this.of(agent)));
  }

  /** Makes the snapshot store hold exactly the objects that the notes name. It copies new ones from `source`. */
  keepObjects(agentId: string, source: Git): Promise<void> {
    return this.objects.keep(ownerOf(agentId), source, () => objectsIn(this.slice.readStored(agentId)));
  }

  releaseObjects(agentId: string): Promise<void> {
    return this.objects.release(ownerOf(agentId));
  }
}
