// Finds credentials in added lines. A flag names the kind of a secret and never quotes it.
import type { Flag } from '../../../../shared/contract/verdicts/schemas';
import type { FileChange, Line } from './change';
import { isTest } from './paths';

const FORMATS: [name: string, pattern: RegExp][] = [
  ['A private key', /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(?=$|\\n)/],
  ['An AWS key', /\b(AKIA|ASIA)[A-Z0-9]{16}\b/],
  ['A GitHub token', /\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})/],
  ['A GitLab token', /\bglpat-[\w-]{20,}/],
  ['An npm token', /\bnpm_[A-Za-z0-9]{36}\b/],
  ['A Slack token', /\bxox[abprs]-[\w-]{20,}|hooks\.slack\.com\/services\/T\w+\/B\w+\/\w{20,}/],
  ['A Stripe key', /\b[sr]k_live_[A-Za-z0-9]{20,}/],
  ['A Google key', /\bAIza[\w-]{35}/],
  ["A model provider's key", /\bsk-((ant|proj)-[\w-]{30,}|[A-Za-z0-9]{40,})/],
];
const ASSIGNED =
  /(secret|token|passw(or)?d|api[_-]?key|access[_-]?key)\w*["']?\s*[:=]\s*["']?(?<value>[\w+/=-]{20,})(["']|$)/i;
const IN_ADDRESS = /\w:\/\/[^\s:/@]+:(?<value>[^\s:/@${}<>]{12,})@(?!localhost|127\.)/;
const PLACEHOLDER = /example|sample|dummy|fake|placeholder|changeme|your|redacted|(\w)\1{7}/i;

const looksRandom = (value: string): boolean =>
  /\d.*\d/.test(value) && /[a-z].*\d.*[a-z]/i.test(value) && new Set(value).size >= 10;

function secretIn({ path, text }: Line): string | undefined {
  const [name] = FORMATS.find(([, pattern]) => !PLACEHOLDER.test(pattern.exec(text)?.[0] ?? 'example')) ?? [];
  // Tests are full of made-up passwords.
  if (name || isTest(path)) return name;
  const { value } = (ASSIGNED.exec(text) ?? IN_ADDRESS.exec(text))?.groups ?? {};
  return value && looksRandom(value) && !PLACEHOLDER.test(value) ? 'A password or a key' : undefined;
}

export const secretFlags = ({ addedLines }: FileChange, moved: Set<string>): Flag[] =>
  addedLines.flatMap((line) => {
    const name = !moved.has(line.text) && secretIn(line);
    return name ? { kind: 'secret', text: `${name} is added`, file: line.path, line: line.number } : [];
  });
