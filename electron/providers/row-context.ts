import type { RowBody } from '../../shared/contract/agents/transcript';

/** What it takes to turn a provider's output into rows, from a running agent or from a session's file. */
export interface RowContext {
  readonly cwd: string;
  findRow(key: string): RowBody | undefined;
  /** Stores an image and returns its path. Undefined for a type that cannot be shown. */
  keepImage(mediaType: string, base64: string): string | undefined;
}
