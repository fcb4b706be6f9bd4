import { expect, test } from 'vitest';
import { guestAgent } from '../../electron/features/mesh/presence/peer-agents.ts';
import { parsePeerResult } from '../../electron/features/mesh/remote/peer-results.ts';
import { interrupt, send } from '../../shared/contract/agents/commands.ts';
import { issueTicket, readPage } from '../../shared/contract/agents/view-commands.ts';
import { getChanges } from '../../shared/contract/review/commands.ts';

const agent = guestAgent('quill@guest', { status: 'idle' });

test("a peer's agent keeps only the fields that a peer may set, and a newer host's words are tolerated", () => {
  const request = { id: 'r', kind: 'approval', summary: 'ls', title: 'Wants to run a command', at: 1 };
  const sent = {
    ...agent,
    status: 'dreaming',
    mood: 'good',
    host: 'c',
    race: 'r',
    requests: [{ ...request, command: 'ls' }],
  };
  expect(parsePeerResult(interrupt, sent)).toEqual({ ...agent, status: 'unknown', requests: [request] });
});

test.for([
  ['an id with a host in it', interrupt, { ...agent, id: 'quill@c' }],
  ['a time that is no date', interrupt, { ...agent, since: 9e15 }],
  ['a receipt without a state', send, { id: 'm' }],
  ['a ticket with a line break', issueTicket, { port: 1, ticket: 'a\nb' }],
])('%s is refused', ([, command, result]) => {
  expect(() => parsePeerResult(command, result)).toThrow(expect.objectContaining({ code: 'invalid' }));
});

test('a row that cannot be read becomes a note, and the rest of the page is kept', () => {
  const said = { seq: 1, at: 1, rev: 1, kind: 'said', text: 'Hi' };
  const rows = [said, { seq: 2, at: 1, rev: 1, kind: 'song' }];
  expect(parsePeerResult(readPage, { rows, late: [], hasEarlier: false, live: [{ kind: 'hum' }] })).toEqual({
    rows: [said, { seq: 2, at: 1, rev: 1, kind: 'note', text: expect.stringMatching(/cannot show/) }],
    late: [],
    hasEarlier: false,
    live: [],
  });
});

test('the changes that the first release sends are completed', () => {
  const released = { from: 'a', to: 'b', root: '/shop', files: [], leftOut: [] };
  expect(parsePeerResult(getChanges, released)).toEqual({ ...released, base: 'a', submodules: [] });
});
