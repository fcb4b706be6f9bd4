import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import type { Slice } from '../../agents/slices';
import type { AgentObjects, KeepObjects } from '../checkpoints/agent-objects';
import { NO_NOTES, type ReviewNotes, reviewNotesSchema } from './review-notes';

const objectsIn = ({ reviewed, reviewedBase, comments }: ReviewNotes): string[] =>
  [...comments.map(({ blob }) => blob), reviewedBase, reviewed].filter((id) => id !== undefined);

/** The review notes on this host's agents, and the git objects that they refer to. */
export class StoredReviewNotes {
  readonly keepObjects: KeepObjects;
  private readonly slice: Slice<ReviewNotes, ReviewNotes>;

  constructor(agents: Agents, objects: AgentObjects) {
    this.slice = agents.slice('review', reviewNotesSchema, { empty: NO_NOTES, isLazy: true });
    this.keepObjects = objects.addSlice(this.slice, objectsIn);
  }

  of(agent: AgentHandle): ReviewNotes {
    return this.slice.get(agent);
  }

  update(agent: AgentHandle, change: (notes: ReviewNotes) => ReviewNotes): void {
    if (!agent.isDisposed) this.slice.set(agent, change(this.of(agent)));
  }
}
