import { ByteWriter } from './bytes';
import { MatchFinder, SHORTEST_MATCH } from './match-finder';

const WINDOW = 8192;

/** The tail of a length that overflowed its short fields, which together hold `bias`. */
export function writeLongLength(out: ByteWriter, length: number, bias: number): void {
  if (length - bias < 255) out.u8(length - bias);
  else if (length <= 0xffff) out.u8(255).u16(length);
  else out.u8(255).u16(0).u32(length);
}

/** Plain XPRESS (MS-XCA's "Plain LZ77"). */
export function xpress(source: Uint8Array): Uint8Array {
  const finder = new MatchFinder(source);
  const out = new ByteWriter(64 + (source.length >> 1)).u32(0);
  let flags = 0;
  let flagCount = 0;
  let flagsAt = 0;
  let nibbleAt = 0;
  let lowNibble = 0;
  for (let at = 0; at < source.length; ) {
    const length = finder.find(at, at - WINDOW, source.length);
    if (length === 0) {
      out.u8(source[at] ?? 0);
    } else {
      const extra = length - SHORTEST_MATCH;
      out.u16(((finder.distance - 1) << 3) | Math.min(extra, 7));
      if (extra >= 7) {
        const nibble = Math.min(extra - 7, 15);
        if (nibbleAt === 0) {
          nibbleAt = out.length;
          lowNibble = nibble;
          out.u8(nibble);
        } else {
          out.setU8(nibbleAt, lowNibble | (nibble << 4));
          nibbleAt = 0;
        }
        if (nibble === 15) writeLongLength(out, extra, 22);
      }
    }
    at += length || 1;
    flags = (flags << 1) | (length === 0 ? 0 : 1);
    if (++flagCount === 32) {
      out.setU32(flagsAt, flags);
      flagsAt = out.length;
      out.u32(0);
      flagCount = 0;
    }
  }
  // The unused flags are ones: a match with no bytes behind it ends the stream.
  out.setU32(flagsAt, flagCount === 0 ? -1 : ~(~flags << (32 - flagCount)));
  return out.written();
}
