import { imageType } from '../../shared/util/files';
import type { Runtime } from '../keeper/client/runtime';
import type { Log } from '../platform/log';
import type { DriverContext } from '../providers/provider';
import type { Store } from '../store/store';
import type { AgentStore } from './agent-store';
import type { Briefing } from './briefing';
import type { LiveStream } from './live';
import type { Outbox } from './outbox';
import { statusOf } from './status';

interface Wiring {
  ledger: AgentStore;
  outbox: Outbox;
  stream: LiveStream;
  briefing: Briefing;
  turnSaved(): Promise<void>;
  carryDraft(text: string): void;
  store: Store;
  log: Log;
  /** False once the runtime has ended, after which its driver is not heard. */
  isCurrent(): boolean;
  crash(cause: string): void;
}

export function driverContext(runtime: Runtime, wiring: Wiring): DriverContext {
  const { ledger, outbox, stream, store, log, isCurrent, crash } = wiring;
  const { record } = ledger;
  return {
    name: record.name,
    cwd: record.cwd,
    memory: record.memory,
    runtime,
    log,
    get view() {
      return record.view;
    },
    get settings() {
      return record.settings;
    },
    get session() {
      return record.wantsFreshSession ? undefined : record.sessions.at(-1);
    },
    get forkOf() {
      return record.forkOf;
    },
    get mayUnarchive() {
      return record.mayUnarchive === true;
    },
    get live() {
      return record.live ?? [];
    },
    get status() {
      return statusOf(record.state);
    },
    get requests() {
      return record.state.requests;
    },
    get isTurnOpen() {
      return record.state.turn !== undefined;
    },
    get isStopping() {
      return !isCurrent() || record.launch?.ending !== undefined;
    },
    get isTurnCancelled() {
      return record.state.turn?.isCancelled === true;
    },
    get sent() {
      return outbox.sent;
    },
    emit: (...events) => isCurrent() && ledger.apply(...events),
    atomically: (work) => isCurrent() && ledger.commit(work),
    stream: (piece, isWhole) => isCurrent() && stream.add(piece, isWhole),
    keepImage: (mediaType, base64) =>
      imageType(mediaType.replace('image/', '.')) && store.files.keepImage(record.id, mediaType, base64),
    carryDraft: wiring.carryDraft,
    findRow: (key) => ledger.findRow(key),
    hasMessage: (id) => ledger.findMessage(id) !== undefined,
    turnSaved: wiring.turnSaved,
    giveBriefing: (hand) => wiring.briefing.give(hand),
    retryDelivery: () => outbox.pump(),
    crash: (cause) => isCurrent() && crash(cause),
  };
}
