import { applyLiveDelta } from '../../shared/contract/sessions/live-delta.ts';
import { updateRoster } from '../../shared/contract/sessions/roster-copy.ts';

/** A client that gets its events as JSON, as a browser does, and applies them as the page does. */
export function openClient(openSession, ...requests) {
  const client = { events: [], bytes: 0, agents: new Map(), live: new Map() };
  const session = openSession('browser', (sent) => {
    const json = JSON.stringify(sent);
    const event = JSON.parse(json);
    client.events.push(event);
    client.bytes += json.length;
    updateRoster(client.agents, event);
    if (event.type === 'live-delta')
      client.live.set(event.agentId, applyLiveDelta(client.live.get(event.agentId) ?? [], event.delta));
  });
  for (const request of requests) session.send(request);
  return Object.assign(client, session, { ofType: (type) => client.events.filter((event) => event.type === type) });
}
