import { ByteWriter, item } from './bytes';
import { MatchFinder, SHORTEST_MATCH } from './match-finder';

const CHUNK = 4096;
const SIGNATURE = 0x3000;
const COMPRESSED = 0x8000;

function packChunk(
  source: Uint8Array,
  finder: MatchFinder,
  start: number,
  end: number,
): Uint8Array {
  const out = new ByteWriter(CHUNK);
  for (let at = start; at < end; ) {
    const flagsAt = out.length;
    let flags = 0;
    out.u8(0);
    for (let bit = 0; bit < 8 && at < end; bit++) {
      // The distance takes only the bits that it can need this far into the chunk.
      const lengthBits = Math.min(12, Math.clz32(Math.max(at - start - 1, 0)) - 16);
      const length = finder.find(
        at,
        start,
        Math.min(end, at + (1 << lengthBits) - 1 + SHORTEST_MATCH),
      );
      if (length === 0) {
        out.u8(item(source, at++));
      } else {
        out.u16(((finder.distance - 1) << lengthBits) | (length - SHORTEST_MATCH));
        flags |= 1 << bit;
        at += length;
      }
    }
    out.setU8(flagsAt, flags);
  }
  return out.written();
}

/** LZNT1 (MS-XCA). A chunk that does not shrink is stored. */
export function lznt1(source: Uint8Array): Uint8Array {
  const finder = new MatchFinder(source);
  const out = new ByteWriter();
  for (let start = 0; start < source.length; start += CHUNK) {
    const plain = source.subarray(start, start + CHUNK);
    const packed = packChunk(source, finder, start, start + plain.length);
    if (packed.length < plain.length)
      out.u16(COMPRESSED | SIGNATURE | (packed.length - 1)).bytes(packed);
    else out.u16(SIGNATURE | (plain.length - 1)).bytes(plain);
  }
  return out.written();
}
