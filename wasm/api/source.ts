/** Where a file's bytes come from. */
export interface Source {
  name: string;
  /** In bytes, or `null` if that is not known until the end, as with a pipe. */
  size: number | null;
  /** Where the file is on disk, if it was opened from there. */
  path?: string;
  /**
   * The bytes from `offset`, in pieces of any size, ending after `size` of them (which may be
   * Infinity) or with the file. A piece is valid until the next is asked for.
   */
  stream: Stream;
}

export interface Stream {
  (offset: number, size: number): AsyncIterable<Uint8Array>;
  /**
   * A quicker way to the same bytes, for a file on disk. It belongs to the function, so that a source
   * whose `stream` has been replaced is not read past it.
   */
  open?: () => OpenFile;
}

/** A file that can be read straight into the module's memory, which spares a copy. */
export interface OpenFile {
  /** Returns how many bytes it read: 0 at the end of the file. */
  read(offset: number, into: Uint8Array): number;
  /** Lets signals and timers have their turn, since reading blocks the thread. */
  pause(): Promise<void>;
  close(): void;
}

/** Big enough that the cost of a read, about a millisecond in a browser, is negligible. */
export const CHUNK_SIZE = 4 << 20;

/** A file on disk is read in pieces that are still in the processor's cache when they are parsed. */
export const PIECE_SIZE = 512 << 10;
export const PIECES_A_TURN = CHUNK_SIZE / PIECE_SIZE;

const STALL_MS = 5000;

export function bytesSource(bytes: Uint8Array, name = 'trace'): Source {
  return {
    name,
    size: bytes.length,
    async *stream(offset: number, size: number): AsyncIterable<Uint8Array> {
      yield bytes.subarray(offset, offset + size);
    },
  };
}

/** Reads into one buffer again and again, which spares the garbage collector. */
async function* readReusing(reader: ReadableStreamBYOBReader): AsyncIterable<Uint8Array> {
  let buffer = new ArrayBuffer(CHUNK_SIZE);
  for (;;) {
    const { value, done } = await reader.read(new Uint8Array(buffer));
    if (value?.length) yield value;
    if (done) return;
    buffer = value.buffer;
  }
}

async function* readPlain(
  reader: ReadableStreamDefaultReader<Uint8Array>,
): AsyncIterable<Uint8Array> {
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
}

async function* readBlob(blob: Blob): AsyncIterable<Uint8Array> {
  if (blob.size <= CHUNK_SIZE) {
    yield new Uint8Array(await blob.arrayBuffer());
    return;
  }
  // Chromium's stream of a very large file can stop for good, with no error. The patience doubles, so
  // that a slow drive is still read to the end.
  for (let done = 0, patienceMs = STALL_MS; done < blob.size; patienceMs *= 2) {
    let hasStalled = false;
    for await (const piece of streamOf(blob.slice(done), patienceMs, () => (hasStalled = true))) {
      done += piece.length;
      yield piece;
    }
    if (!hasStalled) return;
  }
}

/** Ends early, after calling `onStall`, if a read is not answered within `patienceMs`. */
async function* streamOf(
  blob: Blob,
  patienceMs: number,
  onStall: () => void,
): AsyncIterable<Uint8Array> {
  const stream = blob.stream();
  let reader: ReadableStreamBYOBReader | ReadableStreamDefaultReader<Uint8Array>;
  try {
    reader = stream.getReader({ mode: 'byob' });
  } catch {
    // Not every browser gives a Blob a byte stream.
    reader = stream.getReader();
  }
  // A stream that has failed refuses to be cancelled, with the error that is already on its way.
  const cancel = (): void => void reader.cancel().catch(() => {});
  const watch = (): ReturnType<typeof setTimeout> =>
    setTimeout(() => {
      onStall();
      cancel();
    }, patienceMs);
  const pieces =
    reader instanceof ReadableStreamDefaultReader ? readPlain(reader) : readReusing(reader);
  let timer = watch();
  try {
    for await (const piece of pieces) {
      clearTimeout(timer);
      yield piece;
      timer = watch();
    }
  } finally {
    clearTimeout(timer);
    cancel();
  }
}

/** Browsers say "network error", or blame permissions, for a file that is no longer as it was picked. */
async function* explainingFailure(blob: Blob): AsyncIterable<Uint8Array> {
  try {
    yield* readBlob(blob);
  } catch (cause) {
    if (cause instanceof RangeError) throw cause;
    const problem =
      'it was changed, moved or deleted, or is locked. Once it is whole, drop it again.';
    throw new Error(problem, { cause });
  }
}

export function blobSource(blob: Blob, name = (blob as Partial<File>).name ?? 'trace'): Source {
  return {
    name,
    size: blob.size,
    stream: (offset, size) =>
      explainingFailure(blob.slice(offset, Math.min(offset + size, blob.size))),
  };
}

/** A range's bytes in one array: fewer than `size` where the file ends first. */
export async function readRange(source: Source, offset: number, size: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(size);
  let length = 0;
  for await (const piece of source.stream(offset, size)) {
    bytes.set(piece, length);
    length += piece.length;
  }
  return bytes.subarray(0, length);
}
