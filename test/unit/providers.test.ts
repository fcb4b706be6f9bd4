import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entriesOf, parseRecord, withoutPasteTags } from '../../electron/providers/claude/records.ts';
import { changedPermissions, permissionsOf } from '../../electron/providers/codex/settings.ts';
import { bareCommand } from '../../electron/providers/codex/shell-wrapper.ts';
import { resetTime } from '../../electron/providers/kit/failures.ts';
import { pasteAndEnter } from '../../electron/providers/kit/tui/paste.ts';

const seeded = { seed: 1, numRuns: 300 };

test("no line of Claude's file is fatal, whatever its fields hold", () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const kinds = fc.constantFrom('text', 'thinking', 'tool_use', 'tool_result', 'new');
  const block = fc.record({
    type: kinds,
    text: any,
    name: fc.constantFrom('Edit', 'Bash', 5),
    input: any,
    content: any,
  });
  const line = fc.record({
    type: fc.constantFrom('user', 'assistant', 'system', 'attachment'),
    uuid: fc.constant('u'),
    timestamp: fc.constant('2026-01-01T00:00:00Z'),
    message: fc.oneof(any, fc.record({ content: fc.array(block) })),
    toolUseResult: any,
    attachment: any,
  });
  const around = { cwd: '/shop', findRow: () => ({ kind: 'tool', tool: 'edit', title: 'a', state: 'active' }) };
  const holds = (value) => void expect(entriesOf(parseRecord(JSON.stringify(value)), around)).toBeInstanceOf(Array);
  fc.assert(fc.property(line, holds), seeded);
  expect(['{"type":"us', 'null', '{"type":"new"}'].map(parseRecord)).toEqual([undefined, undefined, undefined]);
});

test('a prompt is shown without the tags around its pastes', () => {
  expect(withoutPasteTags('See\n\n<pasted_content id="41ca">\na\nb\n</pasted_content id="41ca">\nplease')).toBe(
    'See\na\nb\nplease',
  );
});

test('no text can end its paste early', () => {
  const text = fc.array(fc.oneof(fc.string(), fc.constantFrom('\x1b[201~', '\x9b201~', '\x1b', '\x03', '\r\n')));
  const holds = (parts) => /^\x1b\[200~[^\x1b\x9b\x03]*\x1b\[201~\r$/.test(pasteAndEnter(parts.join(''), true));
  fc.assert(fc.property(text, holds), seeded);
});

test.for([
  ['resets 3pm', new Date(2026, 11, 25, 15)],
  ['resets 9:30am', new Date(2026, 11, 26, 9, 30)],
  ['resets Jan 2 at 12am', new Date(2027, 0, 2)],
  ['Try again at Dec 27th, 2026 9:05 PM.', new Date(2026, 11, 27, 21, 5)],
  ['Try again later', undefined],
])('the end of a limit is read from "%s"', ([message, time]) => {
  expect(resetTime(message, new Date(2026, 11, 25, 12).getTime())).toBe(time?.getTime());
});

test("a command is shown without Codex's shell, unless that would hide something", () => {
  expect(bareCommand(`/bin/bash -lc 'echo $HOME "a b"'`)).toBe('echo $HOME "a b"');
  expect(bareCommand("/bin/bash -lc 'ls' && rm x")).toBe("/bin/bash -lc 'ls' && rm x");
});

test("permissions that were changed in Codex's TUI are those of the next launch", () => {
  const sandboxes = { readOnly: 'read-only', workspaceWrite: 'workspace-write' };
  for (const mode of ['ask', 'edits', 'auto', 'plan', 'full'])
    for (const [type, sandbox] of Object.entries(sandboxes))
      for (const approvalPolicy of ['untrusted', 'on-request', 'never'])
        for (const reviewer of ['user', 'auto_review']) {
          const present = { mode, options: {} };
          const changed = changedPermissions(
            { sandbox: { type }, approvalPolicy, approvalsReviewer: reviewer },
            present,
          );
          expect(permissionsOf(changed ?? present)).toEqual({ sandbox, approvalPolicy, reviewer });
        }
});
