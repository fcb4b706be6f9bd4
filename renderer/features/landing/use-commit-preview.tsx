import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { LandPreview } from '../../../shared/contract/landing/schemas';
import { describeChanges } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { ErrorText } from '../../shell/dialog';
import { Button } from '../../ui/button';
import { Field } from '../../ui/field';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';

interface ShownWork {
  preview?: LandPreview;
  /** The files that the dialog was opened on, for as long as the agent still has them. */
  tree?: string;
  /** Absent where no commit needs one. */
  message?: string;
  fields: ReactNode;
}

/** What a dialog would commit. Work that comes while it is open is taken only once the user has said so. */
export function useShownWork({ id, git, status }: Agent, way: keyof LandPreview['messages'], onto?: string): ShownWork {
  const { value: preview, error } = useLoaded(`${onto} ${git?.stamp} ${status}`, () =>
    call('land.preview', { agent: id, onto }),
  );
  const [shown, setShown] = useState<string>();
  const [typed, setTyped] = useState<string>();
  if (preview && !shown) setShown(preview.tree);
  const usual = preview?.messages[way];
  const text = usual === undefined ? undefined : (typed ?? preview?.draft ?? usual);
  const type = (message: string): void => {
    setTyped(message);
    void attempt(call('land.draft', { agent: id, message }));
  };
  const fields = (
    <>
      {preview && preview.tree !== shown && (
        <div className="card asks">
          <p>Its files have changed since this opened. They are now: {describeChanges(preview.changes)}.</p>
          <div>
            <Button run={() => setShown(preview.tree)}>Take the new files</Button>
          </div>
        </div>
      )}
      {text !== undefined && (
        <Field label="Commit message">
          {(field) => <textarea id={field} value={text} onChange={({ target }) => type(target.value)} />}
        </Field>
      )}
      {preview && text === undefined && <p className="dim">All of it is committed, so no message is needed.</p>}
      <ErrorText text={error} />
    </>
  );
  return { preview, tree: preview?.tree === shown ? shown : undefined, message: text?.trim() || undefined, fields };
}
