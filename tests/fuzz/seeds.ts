/** With TRACEDROP_SEEDS set, the small files that tests write are kept there, to seed the fuzzers. */
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lznt1 } from '../writers/lznt1';
import { xpress } from '../writers/xpress';
import { xpressHuffman } from '../writers/xpress-huffman';

const LARGEST_SEED = 100_000;
const ETL_BUFFER_HEADER = 72;

/** A plain ETL is mostly padding, where a mutation would be wasted. */
function withoutPadding(file: Buffer): Buffer {
  const isEtl = file.length > 80 && file[75] === 0xc0 && file.readUInt16LE(78) === 0;
  if (!isEtl || file.length > 64 * LARGEST_SEED) return file;
  const buffers: Buffer[] = [];
  for (let at = 0; at + ETL_BUFFER_HEADER <= file.length; ) {
    const size = file.readUInt32LE(at);
    if (size < ETL_BUFFER_HEADER) break;
    const used = Math.max(ETL_BUFFER_HEADER, Math.min(size, file.readUInt32LE(at + 48)));
    const buffer = Buffer.from(file.subarray(at, at + used));
    buffer.writeUInt32LE(used);
    buffers.push(buffer);
    at += size;
  }
  return Buffer.concat(buffers);
}

/** As the target windows-lz takes them: the algorithm, half the size, the packed bytes. */
function compressions(plain: Buffer): Buffer[] {
  const half = plain.length >> 1;
  return [lznt1, xpress, xpressHuffman].map((pack, algorithm) =>
    Buffer.concat([Uint8Array.of(algorithm, half & 0xff, half >> 8), pack(plain)]),
  );
}

export function keepSeed(file: Uint8Array | string): void {
  const folder = process.env.TRACEDROP_SEEDS;
  if (!folder) return;
  const seed = withoutPadding(Buffer.from(file));
  if (seed.length > LARGEST_SEED) return;
  for (const bytes of [seed, ...(seed.length < 2000 ? compressions(seed) : [])])
    writeFileSync(join(folder, createHash('sha1').update(bytes).digest('hex')), bytes);
}
