import './folder-drop.css';
import { type ReactNode, useEffect, useState } from 'react';
import { droppedPaths } from '../files/dropped-files';
import { addFolders } from './add-folders';

/** Adds folders that are dropped anywhere on the window, unless a terminal or a composer has handled the drop. */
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
