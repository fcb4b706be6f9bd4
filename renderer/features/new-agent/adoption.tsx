import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CommandInput } from '../../../shared/contract/command';
import { dayAndTime } from '../../../shared/format/wording';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { Checkbox } from '../../ui/field';
import { IconButton } from '../../ui/icon-button';
import { useLoaded } from '../../ui/use-loaded';
import { showNewAgent } from '../agents/operations';

export interface Adoption {
  session: string;
  isFork?: boolean;
  unarchive?: boolean;
}

export function adopt({ session, isFork, unarchive }: Adoption, start: CommandInput<'agent.start'>): Promise<void> {
  const { name, view, prompt, mode, model, effort, account, addDirs, env, args, options } = start;
  const settings = { name, prompt, mode, model, effort, account, addDirs, env, args, options };
  return showNewAgent((id) =>
    call('history.adopt', { ...settings, id, session, unarchive, fork: isFork, view: isFork ? 'chat' : view }),
  );
}

/** Not `workspace.add` with `trust`, which would also confirm set-up commands that this card does not show. */
async function trustFolder(path: string): Promise<void> {
  const { id } = await call('workspace.add', { path });
  await call('workspace.trust', { workspaceId: id });
}

/** The session that the new-agent form continues, and anything that prevents continuing it. */
export function AdoptionCard({
  adoption,
  onChange,
}: {
  adoption: Adoption;
  onChange(adoption: Adoption | undefined): void;
}): ReactNode {
  const workspaces = useHost((host) => host.workspaces);
  const { value: session, error } = useLoaded(`${adoption.session} ${workspaces.length}`, () =>
    call('history.get', { session: adoption.session }),
  );
  const isTrusted = workspaces.some(({ id, trusted }) => id === session?.workspaceId && trusted);
  const untrusted = workspaces.find(({ id }) => id === session?.workspaceId)?.path ?? session?.cwd ?? '';
  return (
    <section className="card" aria-label="The session">
      <div className="row">
        <span className="grow truncate strong">{session?.title ?? adoption.session}</span>
        {workspaces.some(({ trusted }) => trusted) && (
          <IconButton icon={X} label="Start a new session instead" onClick={() => onChange(undefined)} />
        )}
      </div>
      <ErrorText text={error} />
      {session && (
        <>
          <p className="dim small selectable">
            {session.cwd} · {dayAndTime(session.updatedAt)}
            {session.permissions && ` · its permissions (${session.permissions}) are not kept`}
          </p>
          {session.live && (
            <p className="warn">Another process has this session open. End that first, or continue in a fork.</p>
          )}
          {session.isReadable && (
            <Checkbox
              label="Continue in a fork, in the chat view, and leave the session unchanged"
              isOn={Boolean(adoption.isFork)}
              onChange={(isFork) => onChange({ ...adoption, isFork })}
            />
          )}
          {session.isArchived && (
            <Checkbox
              label="Take it out of the archive"
              isOn={Boolean(adoption.unarchive)}
              onChange={(unarchive) => onChange({ ...adoption, unarchive })}
            />
          )}
          {!isTrusted && (
            <div className="row">
              <p className="grow warn selectable">
                Nothing runs in {untrusted} until you trust it. Agents are then told so, and may run its own hooks, MCP
                servers and scripts.
              </p>
              <Button run={() => trustFolder(untrusted)}>Trust this folder</Button>
            </div>
          )}
        </>
      )}
    </section>
  );
}
