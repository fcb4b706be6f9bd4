import { imageType } from '../../shared/util/files';
import type { Runtime } from '../keeper/client/runtime';
import type { Log } from '../platform/log';
import type { DriverContext } from '../providers/provider';
import type { KeptFiles } from '../store/kept-files';
import type { AgentStore } from './agent-store';
import type { Briefing } from './briefing';
import type { Composer } from './composer';
import type { AgentHandle } from './handle';
import type { LiveStream } from './live';
import { statusOf } from './status';

interface DriverContextDeps {
  agent: AgentHandle;
  store: AgentStore;
  stream: LiveStream;
  briefing: Briefing;
  composer: Composer;
  files: KeptFiles;
  log: Log;
  /** False once the runtime has ended, after which its driver is ignored. */
  isCurrent(): boolean;
  crash(cause: string): void;
}

export function driverContext(runtime: Runtime, deps: DriverContextDeps): DriverContext {
  const { agent, store, stream, briefing, composer, files, log, isCurrent, crash } = deps;
  const { record, outbox, transcript } = agent;
  return {
    name: record.name,
    cwd: record.cwd,
    memory: store.driverState.memory,
    runtime,
    log,
    get view() {
      return record.view;
    },
    get settings() {
      return record.settings;
    },
    get session() {
      return record.nextSession?.isFresh ? undefined : record.sessions.at(-1);
    },
    get forkOf() {
      return record.nextSession?.forkOf;
    },
    get mayUnarchive() {
      return record.nextSession?.mayUnarchive === true;
    },
    get live() {
      return agent.live;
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
    emit: (...events) => isCurrent() && agent.report(...events),
    atomically: (work) => isCurrent() && agent.commit(work),
    stream: (piece, isWhole) => isCurrent() && stream.add(piece, isWhole),
    keepImage: (mediaType, base64) =>
      imageType(mediaType.replace('image/', '.')) && files.keepImage(record.id, mediaType, base64),
    carryDraft: (text) => composer.append(text),
    findRow: (key) => transcript.findRow(key),
    hasMessage: (id) => transcript.findMessage(id) !== undefined,
    turnSaved: () => agent.turnSaved(),
    giveBriefing: (hand) => briefing.give(hand),
    retryDelivery: () => outbox.process(),
    crash: (cause) => isCurrent() && crash(cause),
  };
}
