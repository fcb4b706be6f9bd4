import { type AgentHandlerDeps, agentHandlers } from './agent-handlers';
import { annotationHandlers } from './annotation-handlers';
import { type BranchImporter, bringHandler } from './bring';
import type { RemoteHandlers } from './forwarder';
import { reviewHandlers } from './review-handlers';

export function remoteHandlers(deps: AgentHandlerDeps & { importer: BranchImporter }): RemoteHandlers {
  const { forwarder, peers, annotations, sender, importer } = deps;
  return {
    ...agentHandlers(deps),
    ...annotationHandlers(annotations, peers),
    ...reviewHandlers(forwarder, annotations, sender),
    ...bringHandler(forwarder, peers, importer),
  };
}
