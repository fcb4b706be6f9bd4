import type { ReactNode } from 'react';
import type { ExtensionScope } from '../../../shared/contract/accounts/constants';
import type { Target } from '../../../shared/contract/accounts/extension-commands';
import { wordsOf } from '../../../shared/format/command-line';
import { call, desktop } from '../../shell/bridge';
import { useUnsent } from '../../shell/use-unsent';
import { Busy } from '../../ui/busy';
import { Button } from '../../ui/button';
import { ErrorText } from '../../ui/error-text';
import { CodeField } from '../../ui/field';
import { RemoveButton } from '../../ui/remove-button';
import { useChange } from '../../ui/use-change';
import { type Loaded, useLoaded } from '../../ui/use-loaded';

interface Listed {
  name: string;
  scope: ExtensionScope;
  state?: string;
  description?: string;
  problem?: string;
}

const scopeOf = ({ cwd }: Target): ExtensionScope => (cwd ? 'project' : 'user');

function List({
  loaded: { value, error },
  onRemove,
}: {
  loaded: Loaded<Listed[]>;
  onRemove(item: Pick<Listed, 'name' | 'scope'>): unknown;
}): ReactNode {
  if (!value?.length) return <p className="dim selectable">{error ?? (value ? 'None.' : 'Looking…')}</p>;
  return (
    <ul className="stack">
      {value.map(({ name, scope, state, description, problem }) => (
        <li key={`${scope} ${name}`} className="row" aria-label={name}>
          <div className="grow">
            <span className="strong">{name}</span>{' '}
            <span className="dim small">{[scope, state].filter(Boolean).join(' · ')}</span>
            <p className={`small selectable ${problem ? 'bad' : 'dim'}`}>{problem ?? description}</p>
          </div>
          <RemoveButton run={() => onRemove({ name, scope })} />
        </li>
      ))}
    </ul>
  );
}

export function Skills({ target }: { target: Target }): ReactNode {
  const { round, error, isBusy, change } = useChange();
  const loaded = useLoaded(`${round}`, () => call('skill.list', target));
  const install = async (): Promise<void> => {
    for (const from of await desktop('pickFolders', {}))
      await call('skill.install', { ...target, scope: scopeOf(target), from });
  };
  return (
    <section className="stack" aria-label="Skills">
      <Busy isBusy={isBusy}>
        <div className="row">
          <h3 className="grow">Skills</h3>
          {!loaded.error && <Button run={() => change(install)}>Install from a folder</Button>}
        </div>
        <List loaded={loaded} onRemove={(skill) => change(() => call('skill.remove', { ...target, ...skill }))} />
      </Busy>
      <ErrorText text={error} />
    </section>
  );
}

export function Servers({ target }: { target: Target }): ReactNode {
  const { round, error, isBusy, change } = useChange();
  const loaded = useLoaded(`${round}`, () => call('mcp.list', target));
  const [typed, type, clear] = useUnsent(`new-server ${target.provider}`, { name: '', line: '' });
  const add = async (): Promise<void> => {
    const line = typed.line.trim();
    await call('mcp.add', {
      ...target,
      scope: scopeOf(target),
      name: typed.name.trim(),
      server: /^https?:\S+$/i.test(line) ? [line] : wordsOf(line),
    });
    clear();
  };
  return (
    <section className="stack" aria-label="MCP servers">
      <h3>MCP servers</h3>
      <Busy isBusy={isBusy}>
        <List loaded={loaded} onRemove={(server) => change(() => call('mcp.remove', { ...target, ...server }))} />
      </Busy>
      {loaded.value && (
        <div className="row">
          <CodeField label="Server name" value={typed.name} onChange={(name) => type({ name })} />
          <CodeField label="Command or address" value={typed.line} onChange={(line) => type({ line })} />
          <Busy isBusy={isBusy}>
            <Button disabled={!typed.name.trim() || !typed.line.trim()} run={() => change(add)}>
              Add the server
            </Button>
          </Busy>
        </div>
      )}
      <ErrorText text={error} />
    </section>
  );
}
