import { expect, test } from 'vitest';
import { codex } from '../../electron/providers/codex/codex.ts';
import { startInput } from '../../renderer/features/new-agent/draft.ts';

const blank = {
  task: '',
  name: '',
  folders: '',
  variables: '',
  args: '',
  options: {},
  model: '',
  effort: '',
  mode: 'ask',
};
const inputOf = (typed) => startInput({ ...blank, ...typed }, codex.info, '/shop');

test('the form is read as people type it', () => {
  const typed = {
    variables: '\ufeff# Mine\r\n\r\nexport A = "x y"\r\nB=c=d\r\n',
    folders: ' /one two \r\n\r\n/three',
    args: `-c 'model_verbosity="low"' $HOME *.md`,
  };
  expect(inputOf(typed)).toMatchObject({
    env: { A: 'x y', B: 'c=d' },
    addDirs: ['/one two', '/three'],
    args: ['-c', 'model_verbosity="low"', '$HOME', '*.md'],
  });
});

test('what cannot be read is named', () => {
  expect(() => inputOf({ variables: 'just words' })).toThrow('just words');
  expect(() => inputOf({ args: 'a | b' })).toThrow('|');
});

test('full access leaves out the other permission settings', () => {
  expect(inputOf({ mode: 'full', options: { sandbox: 'read-only', profile: 'p' } }).options).toEqual({ profile: 'p' });
});
