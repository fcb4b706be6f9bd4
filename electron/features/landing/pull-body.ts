// The title and body of a new pull request.
import { bytesOf } from '../../git/diff';
import type { Git } from '../../git/run';

const MAX_TEMPLATE_BYTES = 20_000;
const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template(\.md|\.txt)?$/i;
const DESCRIPTION = /^#+ .*\b(summary|description|what|changes?|overview)\b/i;
const TESTING = /^#+ .*\b(test(s|ed|ing)?|verif\w+|validation)\b/i;

/** The repository's template, as the base has it. */
export async function pullTemplate(git: Git, base: string): Promise<string> {
  const paths = await git.fields(['ls-tree', '-z', '--name-only', '--full-tree', base, '--', '.', '.github/', 'docs/']);
  const path = paths.find((each) => TEMPLATE.test(each));
  const bytes = path && (await bytesOf(git, base, path, MAX_TEMPLATE_BYTES).catch(() => undefined));
  return new TextDecoder().decode(Buffer.from(bytes ?? '', 'latin1'));
}

/** The message's body and the evidence go under the template's own headings for them, or else around it. */
export function pullMessage(message: string, template: string, evidence: string | undefined): string {
  const [title = '', ...rest] = message.trim().split('\n');
  const body = rest.join('\n').trim();
  const sections = template
    .replaceAll('\r\n', '\n')
    .split(/^(?=#+ )/m)
    .map((section) => section.trim());
  const description = sections.findIndex((section) => DESCRIPTION.test(section) && !TESTING.test(section));
  const testing = sections.findIndex((section) => TESTING.test(section));
  const filled = sections.flatMap((section, at) => [
    section,
    at === description && (body || title),
    at === testing && evidence,
  ]);
  return [title, description < 0 && body, ...filled, testing < 0 && evidence].filter(Boolean).join('\n\n');
}
