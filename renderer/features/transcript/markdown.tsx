import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import rehypeHighlight from 'rehype-highlight';
import remarkGfm from 'remark-gfm';
import { FileLink, LinkAgent, Linked } from '../files/linked';
import { openLink } from '../files/open';

function Link({ href = '', children }: { href?: string; children?: ReactNode }): ReactNode {
  const [, path, line] = /^([^:#?]+\.\w+)(?:(?::|#L)([1-9]\d{0,6}).*)?$/.exec(href) ?? [];
  if (path)
    return (
      <FileLink path={path} line={Number(line) || undefined}>
        {children}
      </FileLink>
    );
  if (!/^https?:/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a
      href={href}
      title={href}
      onClick={(event) => {
        event.preventDefault();
        openLink(href);
      }}
    >
      {children}
    </a>
  );
}

// Images are shown as links, since loading one would fetch any address that the agent writes. HTML stays text.
const COMPONENTS: Components = {
  a: ({ href, children }) => (
    <Link href={href}>
      <LinkAgent value={undefined}>{children}</LinkAgent>
    </Link>
  ),
  img: ({ src, alt }) => <Link href={String(src)}>{alt || 'Image'}</Link>,
  ...Object.fromEntries(
    (['p', 'li', 'td', 'code', 'strong'] as const).map((Tag) => [
      Tag,
      ({ className, children }: { className?: string; children?: ReactNode }) => (
        <Tag className={className}>
          <Linked>{children}</Linked>
        </Tag>
      ),
    ]),
  ),
};
const PLUGINS = [remarkGfm];
// Made once: each use of the plugin itself would load every grammar again.
const highlight = rehypeHighlight();
const HIGHLIGHTING = [() => highlight];

export function Markdown({ text, isHighlighted }: { text: string; isHighlighted: boolean }): ReactNode {
  return (
    <ReactMarkdown remarkPlugins={PLUGINS} rehypePlugins={isHighlighted ? HIGHLIGHTING : []} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
}
