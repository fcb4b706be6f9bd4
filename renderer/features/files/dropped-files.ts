import type { DragEvent } from 'react';
import { bridge } from '../../shell/bridge';

export function droppedPaths({ files }: DataTransfer): string[] {
  return [...files].map((file) => bridge.pathOf(file)).filter(Boolean);
}

/** Handles a drop that contains a file, and returns its paths. A drop of only folders is left for `FolderDrop`. */
export function claimDroppedFiles(event: DragEvent): string[] | undefined {
  if (![...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isFile)) return undefined;
  event.preventDefault();
  return droppedPaths(event.dataTransfer);
}
