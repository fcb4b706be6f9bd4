/** One thing that Muster keeps on disk. */
export interface DiskItem {
  /** Unique within its kind, and the same each time it is listed. */
  id: string;
  /** Absent for what belongs to no one workspace. */
  workspaceId?: string;
  name: string;
  /** The files and folders that are measured. They need not exist. */
  paths: string[];
  /** The bytes that it takes besides `paths`. */
  measure?(): Promise<number>;
  /** Absent while it cannot be cleaned up. */
  removal?: DiskRemoval;
}

export interface DiskRemoval {
  /** What the user will notice, as in "Packages are downloaded again when needed." */
  effect: string;
  /** What would be deleted that exists nowhere else. An item with a loss goes only if the user picks it. */
  losses?: string[];
  /** Changes when something else would be deleted, where `effect` and `losses` would not show that. */
  stamp?: string;
  /** It goes only if the user picks it, although nothing is lost. */
  isOptional?: boolean;
  /** A smaller item is not worth offering. */
  minBytes?: number;
  run(): unknown;
}

export interface DiskKind {
  id: string;
  /** In the plural, as in "Package caches". */
  label: string;
  /** It is called again just before an item is removed, with that item's id. It may then leave the others out. */
  list(only?: string): DiskItem[] | Promise<DiskItem[]>;
}

/** The kinds of things that take disk space, which features add. The disk feature measures them and cleans them up. */
export class DiskKinds {
  readonly all: DiskKind[] = [];

  add(kind: DiskKind): void {
    this.all.push(kind);
  }
}
