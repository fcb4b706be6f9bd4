interface QueueOptions<Key> {
  capacity(): number;
  /** Urgent work goes first, and one place beyond the capacity is kept for it. */
  isUrgent(key: Key): boolean;
  /** Called for waiting work whose place in the queue has changed. */
  onMoved(key: Key): void;
}

/** Lets a limited number of things run at once. The others wait in the order that they came. */
export class CapacityQueue<Key> {
  private readonly options: QueueOptions<Key>;
  private readonly active = new Set<Key>();
  private readonly waiting = new Map<Key, () => void>();
  private places = new Map<Key, number>();

  constructor(options: QueueOptions<Key>) {
    this.options = options;
  }

  /** Calls `start` when there is room, which may be at once. The work counts until `leave`. */
  enter(key: Key, start: () => void): void {
    this.waiting.set(key, start);
    this.advance();
  }

  /** Counts work that is running already, whether or not there is room. */
  occupy(key: Key): void {
    this.active.add(key);
  }

  leave(key: Key): void {
    if (this.active.delete(key) || this.waiting.delete(key)) this.advance();
  }

  /** 1 for the next to start. Undefined for work that is not waiting. */
  placeOf(key: Key): number | undefined {
    return this.places.get(key);
  }

  /** Starts what fits. Call it after a change of the capacity, or of what is urgent. */
  advance(): void {
    const { capacity, isUrgent, onMoved } = this.options;
    if (this.waiting.size + this.places.size === 0) return;
    const urgent = new Set(this.waiting.keys().filter((key) => isUrgent(key)));
    const [room, before] = [capacity(), this.places];
    const starts: (() => void)[] = [];
    this.places = new Map();
    for (const [key, start] of [...this.waiting].sort(([a], [b]) => Number(urgent.has(b)) - Number(urgent.has(a)))) {
      if (this.active.size >= room + Number(urgent.has(key))) {
        this.places.set(key, this.places.size + 1);
        continue;
      }
      this.waiting.delete(key);
      this.active.add(key);
      starts.push(start);
    }
    // The callbacks come last, because they may enter or leave the queue.
    const moved = [...this.places].filter(([key, place]) => before.get(key) !== place);
    for (const start of starts) start();
    for (const [key] of moved) onMoved(key);
  }

  /** Nothing more starts. */
  clear(): void {
    this.waiting.clear();
    this.places.clear();
  }
}
