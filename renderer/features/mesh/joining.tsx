import { type ReactNode, useState } from 'react';
import { create } from 'zustand';
import { call, desktop } from '../../shell/bridge';
import { Button } from '../../ui/button';
import { Checkbox, CodeField } from '../../ui/field';

export type Change = (work: () => Promise<unknown>) => Promise<void>;

/** The typed text, by form. It survives closing the dialog, but is never stored, since an address can contain a password. */
export const useTyped = create<Record<string, Record<string, string> | undefined>>(() => ({}));

/** A form's values by key, and a function that renders a field. An empty field's value is undefined. */
export function useFields<Key extends string>(
  form: string,
): [Partial<Record<Key, string>>, (key: Key, label: string, placeholder?: string) => ReactNode] {
  const typed = useTyped((forms) => forms[form]) ?? {};
  const field = (key: Key, label: string, placeholder?: string): ReactNode => (
    <CodeField
      label={label}
      placeholder={placeholder}
      value={typed[key] ?? ''}
      onChange={(value) => useTyped.setState({ [form]: { ...typed, [key]: value } })}
    />
  );
  const given = Object.entries(typed).map(([key, value]) => [key, value.trim() || undefined]);
  return [Object.fromEntries(given), field];
}

export function NewSpaceCard({ change }: { change: Change }): ReactNode {
  const [{ cert, key, ca, ...typed }, field] = useFields<'space' | 'name' | 'listen' | 'url' | 'cert' | 'key' | 'ca'>(
    'new space',
  );
  const [isOpen, setOpen] = useState(false);
  const make = async (): Promise<unknown> => {
    const tls = cert || key ? { cert: cert ?? '', key: key ?? '', ca } : undefined;
    const { server } = await call('mesh.init', { ...typed, isOpen, tls });
    return server?.pid ?? call('mesh.serve', {});
  };
  return (
    <fieldset className="card" aria-label="New space">
      <h3>Make a space on this machine</h3>
      <div className="row">
        {field('space', 'Space', 'muster')}
        {field('name', "This host's name", "The machine's")}
        {field('listen', 'Listen on', '127.0.0.1:14222')}
      </div>
      <details>
        <summary>Access from other machines, or without keys</summary>
        <div className="stack">
          <div className="row">
            {field('url', 'Address for other machines', 'build.example.com')}
            {field('cert', 'TLS certificate file')}
            {field('key', 'TLS key file')}
            {field('ca', 'TLS authority file')}
          </div>
          <Checkbox label="Open to every program on this machine, with no keys" isOn={isOpen} onChange={setOpen} />
        </div>
      </details>
      <div className="row buttons">
        <Button variant="button primary" run={() => change(make)}>
          Make it and run the server
        </Button>
      </div>
    </fieldset>
  );
}

export function JoinCard({ change }: { change: Change }): ReactNode {
  const [typed, field] = useFields<'url' | 'credentials' | 'ca' | 'space' | 'name'>('join');
  const byInvitation = async (): Promise<unknown> => {
    const invitation = await desktop('pickFile', { title: 'Choose an invitation' });
    return invitation && call('mesh.join', { invitation });
  };
  return (
    <fieldset className="card" aria-label="Join a space">
      <div className="row">
        <h3 className="grow">Join a space</h3>
        <Button run={() => change(byInvitation)}>Choose an invitation…</Button>
      </div>
      <details>
        <summary>On a NATS server or cluster of your own</summary>
        <div className="stack">
          <div className="row">
            {field('url', 'Addresses', 'tls://nats.example.com:4222')}
            {field('credentials', 'Credentials file')}
            {field('ca', 'Authority file')}
          </div>
          <div className="row">
            {field('space', 'Its space', 'muster')}
            {field('name', 'Name to join by', "The machine's")}
          </div>
          <div className="row buttons">
            <Button disabled={!typed.url} run={() => change(() => call('mesh.join', typed))}>
              Join
            </Button>
          </div>
        </div>
      </details>
    </fieldset>
  );
}
