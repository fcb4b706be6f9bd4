// Stands in for the GitHub CLI, with one pull request kept in ~/pull.json. It knows only the flags and fields that gh documents.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const path = join(process.env.HOME, 'pull.json');
const texts = ['json', 'head', 'base', 'title', 'body', 'jq', 'hostname', 'job'].map((name) => [
  name,
  { type: 'string' },
]);
const options = { ...Object.fromEntries(texts), paginate: { type: 'boolean' }, 'log-failed': { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const command = positionals.slice(0, 2).join(' ');
const pull = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;

function fail(text) {
  console.error(text);
  process.exit(1);
}

if (command === 'pr create') {
  const { head: headRefName, base: baseRefName, title } = values;
  const blank = {
    state: 'OPEN',
    headRefOid: '',
    isCrossRepository: false,
    reviewDecision: '',
    statusCheckRollup: [],
    reviews: [],
    comments: [],
  };
  const url = 'https://forge.invalid/acme/shop/pull/12';
  writeFileSync(path, JSON.stringify({ number: 12, url, title, headRefName, baseRefName, ...blank }));
  console.log(url);
} else if (command === 'pr view') {
  if (!pull) fail(`no pull requests found for branch "${positionals[2]}"`);
  const fields = values.json.split(',').map((field) => [field, pull[field] ?? fail(`Unknown JSON field: "${field}"`)]);
  console.log(JSON.stringify(Object.fromEntries(fields)));
} else if (command === 'api repos/acme/shop/pulls/12/comments') {
  for (const comment of pull.lineComments ?? []) console.log(JSON.stringify(comment));
} else if (command === 'run view') {
  console.log(`job ${values.job}: expected 6, got 3`);
} else fail(`unknown command "${command}"`);
