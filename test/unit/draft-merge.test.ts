import { expect, test } from 'vitest';
import { mergeDraft } from '../../electron/agents/draft-merge.ts';

const draft = (text, attachments = []) => ({ text, attachments });

test.for([
  ['replaces its own text', 'one\n', ['one\n'], 'one\n\ntwo', 'one\n\ntwo'],
  ['adds to text that it has not seen', 'theirs', [], 'mine', 'theirs\nmine'],
  ['adds to text that only starts with what it has seen', 'one more', ['one'], 'two', 'one more\ntwo'],
  ['changes its lines among those of others', 'a\nmine\nb', ['mine'], 'my own', 'a\nmy own\nb'],
  ['clears only its own lines', 'theirs\n\nmine', ['mine'], '', 'theirs\n'],
  ['replaces an earlier version if a save was lost', 'a\nb', ['a\nb', 'a'], 'c', 'c'],
  ['replaces a later version if only the reply was lost', 'ab', ['a', 'ab'], 'abc', 'abc'],
  ['replaces everything if it names no version', 'theirs', undefined, 'mine', 'mine'],
])('a client that saves a draft %s', ([_, stored, seen, text, merged]) => {
  const replaces = seen?.map((old) => draft(old));
  expect(mergeDraft(draft(stored), draft(text), replaces).text).toBe(merged);
});

test('a client removes only the attachments that it has seen', () => {
  const merged = mergeDraft(draft('', ['/seen', '/unseen']), draft('', ['/new']), [draft('', ['/seen'])]);
  expect(merged.attachments).toEqual(['/unseen', '/new']);
});
