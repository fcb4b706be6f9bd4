import { setTimeout as delay } from 'node:timers/promises';
import { MusterError } from '../../shared/contract/errors';
import type { Host } from '../core/api';
import { stretched } from '../platform/deadline';
import { holdScriptsAcrossUpgrade } from '../platform/hold-scripts';
import type { Keychain } from '../platform/keychain';
import { ControlClient } from '../transports/socket/client';
import { type ShowWindow, serveControl } from '../transports/socket/server';
import { startHost } from './host';

/** How long a holder of the lock may take to start answering, or to exit. */
const HANDOVER_MS = 10_000;
const POLL_MS = 50;

interface OpenOptions {
  home: string;
  showWindow?: ShowWindow;
  keychain?: Keychain;
  /** Another host has the home. Resolves to true if it has been made to quit. */
  onOtherHost(other: ControlClient): Promise<boolean>;
  /** The host has closed: end the process. */
  onClosed(): void;
}

export interface OpenHost {
  host: Host;
  /** Leaves the agents running. */
  close(): Promise<void>;
}

/** Makes this process the home's host and opens its control socket, unless another host keeps the home. */
export async function openHost({
  home,
  showWindow,
  keychain,
  onOtherHost,
  onClosed,
}: OpenOptions): Promise<OpenHost | undefined> {
  holdScriptsAcrossUpgrade(import.meta.dirname);
  const start = performance.now();
  let opened: OpenHost | undefined;
  const options = {
    home,
    keychain,
    entriesDir: import.meta.dirname,
    version: MUSTER_VERSION,
    onQuit: () => void opened?.close(),
  };
  for (;;) {
    try {
      const host = await startHost(options);
      const server = await serveControl(home, host, showWindow);
      const close = async (): Promise<void> => {
        server.close();
        await host.close().finally(onClosed);
      };
      opened = { host, close };
      return opened;
    } catch (error) {
      const isTaken = error instanceof MusterError && error.code === 'host-running';
      if (!isTaken || performance.now() - start > stretched(HANDOVER_MS)) throw error;
    }
    const other = await ControlClient.connect(home);
    if (!other) await delay(POLL_MS);
    else if (!(await onOtherHost(other).finally(() => other.close()))) return undefined;
  }
}
