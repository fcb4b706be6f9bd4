import { Copy } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { Probe } from '../../../shared/contract/providers/schemas';
import { call, desktop } from '../../shell/bridge';
import { agentProviders } from '../../shell/store';
import { IconButton } from '../../ui/icon-button';
import { attempt } from '../../ui/toasts';

/** The state of the provider's CLI, once it is known, and a function that checks it again. */
export function useProbe(provider: string): [Probe | undefined, () => void] {
  const [probes, setProbes] = useState<Record<string, Probe | undefined>>({});
  const ask = useCallback(
    async (refresh: boolean): Promise<void> => {
      if (refresh) setProbes({});
      const probe = await attempt(call('provider.probe', { provider, refresh }));
      setProbes((known) => ({ ...known, [provider]: probe }));
    },
    [provider],
  );
  useEffect(() => void ask(false), [ask]);
  return [probes[provider], () => ask(true)];
}

export function CopyableCommand({ command }: { command: string }): ReactNode {
  return (
    <div className="row grow">
      <code className="grow">{command}</code>
      <IconButton icon={Copy} label="Copy the command" onClick={() => desktop('writeClipboard', { text: command })} />
    </div>
  );
}

/** The id of the first provider whose CLI is ready. */
export async function firstReady(): Promise<string | undefined> {
  for (const { id } of agentProviders())
    if ((await call('provider.probe', { provider: id })).state === 'ready') return id;
  return undefined;
}

export function Advice({ probe, onCheck }: { probe: Probe | undefined; onCheck(): void }): ReactNode {
  const { text = probe?.sandboxAdvice, command } = probe?.advice ?? {};
  if (!text) return null;
  return (
    <div className="card attention" role="status">
      <p className="selectable">
        {text} {command && 'Run this in a terminal:'}
      </p>
      <div className="row">
        {command ? <CopyableCommand command={command} /> : <span className="grow" />}
        <button type="button" className="button" onClick={onCheck}>
          Check again
        </button>
      </div>
    </div>
  );
}
