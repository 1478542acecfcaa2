import { ByteWriter, item } from './bytes';
import { MatchFinder, SHORTEST_MATCH } from './match-finder';
import { writeLongLength } from './xpress';

const BLOCK = 65536;
const WINDOW = 65535;
const SYMBOLS = 512;
const LONGEST_CODE = 15;
const END_OF_DATA = 256;

interface Token {
  symbol: number;
  /** The match's length above the shortest. */
  extra: number;
  distance: number;
}

/** Bits go into 16-bit words that are reserved two ahead, with whole bytes in between. */
class BitWriter {
  private word = 0;
  private free = 16;
  private wordAt: number;
  private nextWordAt: number;

  constructor(private readonly out: ByteWriter) {
    this.wordAt = out.length;
    this.nextWordAt = out.length + 2;
    out.u32(0);
  }

  write(count: number, bits: number): void {
    this.word = (this.word << count) | bits;
    this.free -= count;
    if (this.free >= 0) return;
    this.out.setU16(this.wordAt, this.word >>> -this.free);
    this.wordAt = this.nextWordAt;
    this.nextWordAt = this.out.length;
    this.out.u16(0);
    this.free += 16;
  }

  flush(): void {
    this.out.setU16(this.wordAt, this.word << this.free);
  }
}

/** Huffman code lengths. Flattening the counts shortens the longest code until it fits. */
function codeLengths(counts: number[]): number[] {
  const lengths = counts.map(() => 0);
  const trees = counts
    .map((count, symbol) => ({ count, symbols: [symbol] }))
    .filter((tree) => tree.count > 0);
  while (trees.length > 1) {
    const rarest = trees.sort((a, b) => b.count - a.count).splice(-2);
    const symbols = rarest.flatMap((tree) => tree.symbols);
    for (const symbol of symbols) lengths[symbol] = item(lengths, symbol) + 1;
    trees.push({ count: item(rarest, 0).count + item(rarest, 1).count, symbols });
  }
  return Math.max(...lengths) <= LONGEST_CODE
    ? lengths
    : codeLengths(counts.map((count) => Math.ceil(count / 2)));
}

function canonicalCodes(lengths: number[]): number[] {
  const codes = lengths.map(() => 0);
  for (let length = 1, next = 0; length <= LONGEST_CODE; length++, next <<= 1) {
    for (let symbol = 0; symbol < SYMBOLS; symbol++)
      if (lengths[symbol] === length) codes[symbol] = next++;
  }
  return codes;
}

function tokenize(source: Uint8Array, finder: MatchFinder, start: number, end: number): Token[] {
  const tokens: Token[] = [];
  for (let at = start; at < end; ) {
    const length = finder.find(at, at - WINDOW, end);
    if (length === 0) {
      tokens.push({ symbol: item(source, at++), extra: 0, distance: 0 });
    } else {
      const { distance } = finder;
      const extra = length - SHORTEST_MATCH;
      tokens.push({
        symbol: 256 + ((31 - Math.clz32(distance)) << 4) + Math.min(extra, 15),
        extra,
        distance,
      });
      at += length;
    }
  }
  if (end === source.length) tokens.push({ symbol: END_OF_DATA, extra: 0, distance: 0 });
  return tokens;
}

function writeBlock(out: ByteWriter, tokens: Token[]): void {
  // A code needs two symbols to be complete, whatever the block holds.
  const counts = Array.from({ length: SYMBOLS }, (_, symbol): number =>
    symbol === 0 || symbol === END_OF_DATA ? 1 : 0,
  );
  for (const { symbol } of tokens) counts[symbol] = item(counts, symbol) + 1;
  const lengths = codeLengths(counts);
  const codes = canonicalCodes(lengths);
  for (let symbol = 0; symbol < SYMBOLS; symbol += 2)
    out.u8(item(lengths, symbol) | (item(lengths, symbol + 1) << 4));

  const bits = new BitWriter(out);
  for (const { symbol, extra, distance } of tokens) {
    bits.write(item(lengths, symbol), item(codes, symbol));
    if (distance === 0) continue;
    if (extra >= 15) writeLongLength(out, extra, 15);
    const distanceBits = (symbol >> 4) & 15;
    bits.write(distanceBits, distance - (1 << distanceBits));
  }
  bits.flush();
}

/** XPRESS Huffman (MS-XCA's "LZ77+Huffman"). */
export function xpressHuffman(source: Uint8Array): Uint8Array {
  const finder = new MatchFinder(source);
  const out = new ByteWriter();
  for (let start = 0; start < source.length; start += BLOCK) {
    writeBlock(out, tokenize(source, finder, start, Math.min(start + BLOCK, source.length)));
  }
  return out.written();
}
