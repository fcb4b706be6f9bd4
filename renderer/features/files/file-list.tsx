import './file-list.css';
import { File, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { fileName, imageType } from '../../../shared/util/files';
import { canRun } from '../../shell/access';
import { call } from '../../shell/bridge';
import { IconButton } from '../../ui/icon-button';
import { openFile } from './open';

function Thumbnail({ path }: { path: string }): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    // An image that is missing or too large gets no thumbnail.
    if (imageType(path))
      call('file.preview', { path }).then(
        ({ url }) => setUrl(url),
        () => {},
      );
  }, [path]);
  return url ? <img src={url} alt="" /> : <File size={12} aria-hidden />;
}

/** Files that open with a click. */
export function Files({ paths = [], onRemove }: { paths?: string[]; onRemove?(path: string): void }): ReactNode {
  if (paths.length === 0) return null;
  const canOpen = canRun('file.edit');
  return (
    <ul className="files row wrap">
      {[...new Set(paths)].map((path) => (
        <li key={path} className="row">
          <button
            type="button"
            className="row"
            title={canOpen ? `Open ${path}` : path}
            disabled={!canOpen}
            onClick={() => openFile(path)}
          >
            <Thumbnail path={path} />
            <span className="truncate">{fileName(path)}</span>
          </button>
          {onRemove && <IconButton icon={X} label={`Remove ${fileName(path)}`} onClick={() => onRemove(path)} />}
        </li>
      ))}
    </ul>
  );
}
