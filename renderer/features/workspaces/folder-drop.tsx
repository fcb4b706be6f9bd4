import { type DragEvent as ReactDragEvent, type ReactNode, useEffect, useState } from 'react';
import { bridge } from '../../shell/bridge';
import { addFolders } from './add-folders';

function droppedPaths({ files }: DataTransfer): string[] {
  return [...files].map((file) => bridge.pathOf(file)).filter(Boolean);
}

/** The paths of a drop that holds a file. Folders alone go on to the window, which adds them. */
export function claimFiles(event: ReactDragEvent): string[] | undefined {
  if (![...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isFile)) return undefined;
  event.preventDefault();
  return droppedPaths(event.dataTransfer);
}

/** Takes what is dropped anywhere on the window, unless a terminal or a composer has taken it. */
export function FolderDrop(): ReactNode {
  const [hint, setHint] = useState<string>();
  useEffect(() => {
    const lifetime = new AbortController();
    const listen = (
      type: 'dragover' | 'dragleave' | 'drop',
      handle: (event: DragEvent, data: DataTransfer) => void,
    ): void =>
      window.addEventListener(
        type,
        (event) => event.dataTransfer?.types.includes('Files') && handle(event, event.dataTransfer),
        { signal: lifetime.signal },
      );
    listen('dragover', (event) => {
      event.preventDefault();
      const taker = event.target instanceof Element ? event.target.closest('[data-takes-files]') : null;
      setHint(`Drop a folder to add it${taker ? `, or files to ${taker.getAttribute('data-takes-files')}` : ''}`);
    });
    listen('dragleave', ({ relatedTarget }) => relatedTarget || setHint(undefined));
    listen('drop', (event, data) => {
      setHint(undefined);
      if (event.defaultPrevented) return;
      event.preventDefault();
      void addFolders(droppedPaths(data));
    });
    return () => lifetime.abort();
  }, []);
  return (
    hint && (
      <div className="drop-hint">
        <span className="button primary">{hint}</span>
      </div>
    )
  );
}
