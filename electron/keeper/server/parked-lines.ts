import { deflateRawSync, inflateRawSync } from 'node:zlib';

export interface Lines {
  /** Output that draws them. */
  data: string;
  text: string;
}

/** A terminal's older scrollback, compressed. In xterm it would take 12 bytes for every cell, empty or not. */
export class ParkedLines {
  count = 0;
  /** Strings, since a small buffer keeps alive the whole pool that it was cut from. */
  private blocks: { count: number; packed: string }[] = [];

  add(count: number, lines: Lines): void {
    this.blocks.push({ count, packed: deflateRawSync(JSON.stringify(lines), { level: 1 }).toString('latin1') });
    this.count += count;
  }

  /** Drops the oldest blocks that are not needed for this many lines. */
  keep(most: number): void {
    while (this.blocks[0] && this.count - this.blocks[0].count >= most) this.count -= this.blocks.shift()?.count ?? 0;
  }

  read(form: keyof Lines): string {
    const unpacked = ({ packed }: { packed: string }): Lines =>
      JSON.parse(inflateRawSync(Buffer.from(packed, 'latin1')).toString());
    return this.blocks.map((block) => unpacked(block)[form]).join('');
  }
}
