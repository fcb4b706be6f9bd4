import '../../ui/prose.css';
import { lazy, memo, type ReactNode, Suspense } from 'react';
import { blocksOf } from './blocks';

const Markdown = lazy(async () => ({ default: (await import('./markdown')).Markdown }));

/** Parsing a longer text as Markdown would delay typing. */
const MAX_MARKDOWN_CHARS = 50_000;
/** The limit for the block that is still growing, which is parsed many times a second. */
const MAX_GROWING_CHARS = 2000;

const Block = memo(function Block({ text, isGrowing }: { text: string; isGrowing: boolean }): ReactNode {
  const plain = <p className="plain">{text}</p>;
  if (text.length > (isGrowing ? MAX_GROWING_CHARS : MAX_MARKDOWN_CHARS)) return plain;
  return (
    <Suspense fallback={plain}>
      <Markdown text={text} isHighlighted={!isGrowing} />
    </Suspense>
  );
});

export function Prose({ text, isLive = false }: { text: string; isLive?: boolean }): ReactNode {
  const blocks = isLive && text.length <= MAX_MARKDOWN_CHARS ? blocksOf(text) : [text];
  return (
    <div className="prose">
      {blocks.map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
        <Block key={index} text={block} isGrowing={isLive && index === blocks.length - 1} />
      ))}
    </div>
  );
}
