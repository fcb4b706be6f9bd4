import { type ReactNode, useState } from 'react';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { LandPreview } from '../../../shared/contract/landing/schemas';
import { describeChanges } from '../../../shared/format/work-wording';
import { call } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Field } from '../../ui/field';
import { attempt } from '../../ui/toasts';
import { useLoaded } from '../../ui/use-loaded';

interface CommitPreview {
  preview?: LandPreview;
  /** The tree that the user has seen. Undefined once the agent's files differ from it. */
  tree?: string;
  /** Absent if everything is committed already. */
  message?: string;
  fields: ReactNode;
  reload(): void;
}

/** What a dialog would commit. Changes made while it is open are included only after the user accepts them. */
export function useCommitPreview(
  { id, git, status }: Agent,
  way: keyof LandPreview['messages'],
  onto?: string,
): CommitPreview {
  const [round, setRound] = useState(0);
  const { value: preview, error } = useLoaded(`${onto} ${git?.stamp} ${status} ${round}`, () =>
    call('land.preview', { agent: id, onto }),
  );
  const [shown, setShown] = useState<string>();
  const [typed, setTyped] = useState<string>();
  if (preview && !shown) setShown(preview.tree);
  const suggested = preview?.messages[way];
  const text = suggested === undefined ? undefined : (typed ?? preview?.draft ?? suggested);
  const type = (message: string): void => {
    setTyped(message);
    void attempt(call('land.draft', { agent: id, message }));
  };
  const fields = (
    <>
      {preview && preview.tree !== shown && (
        <div className="card attention">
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
  return {
    preview,
    tree: preview?.tree === shown ? shown : undefined,
    message: text?.trim() || undefined,
    fields,
    reload: () => setRound(round + 1),
  };
}
