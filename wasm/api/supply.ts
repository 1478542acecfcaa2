/**
 * Reads the ranges of a file that the core asks for, and feeds them to it. Several ranges, as a PDB
 * needs, are joined where they lie close and read concurrently. A single range is streamed, and the
 * stream is kept for as long as the core wants what comes next.
 */
import {
  CHUNK_SIZE,
  type OpenFile,
  PIECE_SIZE,
  PIECES_A_TURN,
  readRange,
  type Source,
} from './source.ts';

export interface Range {
  offset: number;
  size: number;
}

/** The core's side of reading one file. */
export interface Reader {
  wanted(most: number): Range[];
  feed(offset: number, bytes: Uint8Array): void;
  /** Bytes of the core's own memory, which it can be fed without a copy. Valid until the next call. */
  room(size: number): Uint8Array;
}

export const MAX_RANGES = 256;
const MAX_BATCH_BYTES = 32 << 20;
const MAX_CONCURRENT_READS = 16;
/** Reading through a gap this long costs less than starting another read. */
const MAX_GAP = 256 << 10;

/** Feeds all that is wanted of `bytes`, and returns what is wanted after that. */
function feedWanted(reader: Reader, offset: number, bytes: Uint8Array): Range | undefined {
  for (;;) {
    const [range] = reader.wanted(1);
    if (!range || range.offset < offset || range.offset >= offset + bytes.length) return range;
    const start = range.offset - offset;
    reader.feed(range.offset, bytes.subarray(start, start + Math.min(range.size, CHUNK_SIZE)));
  }
}

/** Streams while the core wants what comes next. Returns false if the file ended before `range`. */
async function supplyStream(reader: Reader, source: Source, range: Range): Promise<boolean> {
  let position = range.offset;
  // A short range alone is a header or a directory, and reading on from it would be waste.
  const size = range.size > MAX_GAP ? Infinity : MAX_GAP;
  for await (const bytes of source.stream(position, size)) {
    const next = feedWanted(reader, position, bytes);
    position += bytes.length;
    if (!next || next.offset < position || next.offset > position + MAX_GAP) return true;
  }
  return position > range.offset;
}

/** As `supplyStream`, but reads into the core's memory. It closes the file. */
async function supplyInPlace(reader: Reader, file: OpenFile, first: Range): Promise<boolean> {
  try {
    let range: Range | undefined = first;
    for (let position = first.offset, pieces = 1; range?.offset === position; pieces++) {
      const room = reader.room(Math.min(range.size, PIECE_SIZE));
      const size = file.read(position, room);
      if (size === 0) return false;
      reader.feed(position, room.subarray(0, size));
      position += size;
      if (pieces % PIECES_A_TURN === 0) await file.pause();
      [range] = reader.wanted(1);
    }
    return true;
  } finally {
    file.close();
  }
}

/** Joins near neighbours, and takes as many as can be read and held at once. */
function planBatch(ranges: Range[]): Range[] {
  const batch: Range[] = [];
  let total = 0;
  for (const range of ranges) {
    const last = batch.at(-1);
    const gap = last ? range.offset - (last.offset + last.size) : Infinity;
    const added = gap <= MAX_GAP ? Math.max(0, gap + range.size) : range.size;
    total += added;
    if (total > MAX_BATCH_BYTES) break;
    if (last && gap <= MAX_GAP) last.size += added;
    else if (batch.length < MAX_CONCURRENT_READS) batch.push({ ...range });
    else break;
  }
  return batch;
}

/** Returns false if the file holds none of the ranges. */
async function supplyBatch(reader: Reader, source: Source, batch: Range[]): Promise<boolean> {
  const pieces = await Promise.all(
    batch.map(async ({ offset, size }) => ({
      offset,
      bytes: await readRange(source, offset, size),
    })),
  );
  for (const { offset, bytes } of pieces) feedWanted(reader, offset, bytes);
  // Only the first range is sure to have been fed; if it was beyond the end, so are the others.
  return Boolean(pieces[0]?.bytes.length);
}

/** Ends when nothing more is wanted, or when what is wanted lies beyond the file's end. */
export async function supply(reader: Reader, source: Source): Promise<void> {
  for (let more = true; more; ) {
    const ranges = reader.wanted(MAX_RANGES);
    const [first] = ranges;
    if (!first) return;
    const batch = ranges.length > 1 && source.size !== null ? planBatch(ranges) : [];
    if (batch.length > 0) more = await supplyBatch(reader, source, batch);
    else if (source.stream.open && first.size > MAX_GAP)
      more = await supplyInPlace(reader, source.stream.open(), first);
    else more = await supplyStream(reader, source, first);
  }
}
