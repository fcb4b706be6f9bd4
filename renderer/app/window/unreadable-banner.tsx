import type { ReactNode } from 'react';
import { savedState, saveState, useHost } from '../../shell/store';
import { Banner } from '../../ui/banner';
import { Button } from '../../ui/button';

const STATE_KEY = 'dismissed-unreadable';

const dismissedProblems = (): string[] => savedState<{ problems: string[] }>(STATE_KEY).problems ?? [];

/** Names the stored records that the host could not read, apart from those that the user has dismissed. */
export function UnreadableBanner(): ReactNode {
  const unreadable = useHost((host) => host.unreadable);
  const text = useHost((host) => {
    const [first, ...others] = host.unreadable.filter((problem) => !dismissedProblems().includes(problem));
    return others.length > 0 ? `${first} Run “muster doctor” to see ${others.length} more.` : first;
  });
  if (!text) return null;
  return (
    <Banner text={text} isError>
      <Button run={() => saveState(STATE_KEY, { problems: unreadable })}>Dismiss</Button>
    </Banner>
  );
}
