import '../../ui/prose.css';
import { lazy, memo, type ReactNode, Suspense, useState } from 'react';
import { BlockSplitter, chunksOf } from './blocks';

const Markdown = lazy(async () => ({ default: (await import('./markdown')).Markdown }));

/** Parsing a longer text as Markdown would delay typing. */
const MAX_MARKDOWN_CHARS = 50_000;
/** The limit for the block that is still growing, which is parsed many times a second. */
const MAX_GROWING_CHARS = 2000;
/** The browser skips a whole group when it lays out and paints, where it would visit each of the blocks. */
const GROUP_BLOCKS = 20;

/** Each chunk is a block of its own, so that the browser lays out only the last one again. */
function GrowingPlainText({ text }: { text: string }): ReactNode {
  return (
    <p className="plain chunks">
      {[...chunksOf(text).entries()].map(([place, chunk]) => (
        <span key={place}>{chunk}</span>
      ))}
    </p>
  );
}

const Block = memo(function Block({ text, isGrowing = false }: { text: string; isGrowing?: boolean }): ReactNode {
  if (isGrowing && text.length > MAX_GROWING_CHARS) return <GrowingPlainText text={text} />;
  const plain = <p className="plain">{text}</p>;
  if (text.length > MAX_MARKDOWN_CHARS) return plain;
  return (
    <Suspense fallback={plain}>
      <Markdown text={text} isHighlighted={!isGrowing} />
    </Suspense>
  );
});

const FinishedBlocks = memo(function FinishedBlocks({ blocks }: { blocks: string[] }): ReactNode {
  // The first block has no margin above it, so it stays outside the groups.
  const [first, ...others] = [...blocks.entries()].map(([place, block]) => <Block key={place} text={block} />);
  const groups = Map.groupBy(others, (_, place) => Math.floor(place / GROUP_BLOCKS));
  return (
    <>
      {first}
      {[...groups].map(([place, group]) => (
        <div key={place} className="block-group">
          {group}
        </div>
      ))}
    </>
  );
});

function LiveBlocks({ text }: { text: string }): ReactNode {
  const [splitter] = useState(() => new BlockSplitter());
  const { finished, growing } = splitter.split(text);
  return (
    <>
      <FinishedBlocks blocks={finished} />
      <Block text={growing} isGrowing />
    </>
  );
}

export function Prose({ text, isLive = false }: { text: string; isLive?: boolean }): ReactNode {
  const isSplit = isLive && text.length <= MAX_MARKDOWN_CHARS;
  return <div className="prose">{isSplit ? <LiveBlocks text={text} /> : <Block text={text} isGrowing={isLive} />}</div>;
}
