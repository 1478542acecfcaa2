/** Files and pipes, in Node.js. */
import { open } from 'node:fs/promises';
import path from 'node:path';
import { CHUNK_SIZE, type Source } from './source.ts';

/** Holds the file open only while a stream runs, so there is nothing to close. */
async function* readFile(file: string, offset: number, end: number): AsyncIterable<Uint8Array> {
  if (offset >= end) return;
  const handle = await open(file);
  const size = Math.min(CHUNK_SIZE, end - offset);
  const read = async (buffer: Uint8Array, position: number): Promise<Uint8Array> => {
    const { bytesRead } = await handle.read(buffer, 0, Math.min(size, end - position), position);
    return buffer.subarray(0, bytesRead);
  };
  try {
    // Two buffers take turns: one is filled on another thread while the other is parsed.
    let filling: Uint8Array = Buffer.allocUnsafeSlow(size);
    let spare: Uint8Array | undefined;
    let next: Promise<Uint8Array> | undefined = read(filling, offset);
    for (let position = offset; next; ) {
      const piece: Uint8Array = await next;
      if (piece.length === 0) return;
      position += piece.length;
      next = undefined;
      if (position < end) {
        [filling, spare] = [spare ?? Buffer.allocUnsafeSlow(size), filling];
        next = read(filling, position);
        // If the caller stops here, nobody awaits this read.
        next.catch(() => {});
      }
      yield piece;
    }
  } finally {
    await handle.close();
  }
}

/**
 * Bytes that come once and in order. The first few megabytes and the latest piece are kept, so the
 * head can be read twice; going back further fails.
 */
export function pipeSource(pipe: AsyncIterable<Uint8Array>, name: string): Source {
  const pieces = pipe[Symbol.asyncIterator]();
  const kept: { offset: number; bytes: Uint8Array }[] = [];
  let end = 0;
  let pulling: Promise<boolean> | undefined;

  async function pull(): Promise<boolean> {
    const next = await pieces.next();
    pulling = undefined;
    if (next.done) return false;
    if ((kept.at(-1)?.offset ?? 0) >= CHUNK_SIZE) kept.pop();
    kept.push({ offset: end, bytes: next.value });
    end += next.value.length;
    return true;
  }

  async function* stream(offset: number, size: number): AsyncIterable<Uint8Array> {
    for (let position = offset; position < offset + size; ) {
      while (position >= end) {
        pulling ??= pull();
        if (!(await pulling)) return;
      }
      const piece = kept.findLast((candidate) => candidate.offset <= position);
      const bytes = piece?.bytes.subarray(position - piece.offset, offset + size - piece.offset);
      if (!bytes?.length)
        throw new Error('its format cannot be read from a pipe; save it to a file');
      position += bytes.length;
      yield bytes;
    }
  }

  return { name, size: null, stream };
}

/** A file, or anything that reads like one, such as a named pipe. */
export async function fileSource(file: string): Promise<Source> {
  const name = path.basename(file);
  const handle = await open(file);
  const facts = await handle.stat();
  if (!facts.isFile() && !facts.isDirectory()) {
    return pipeSource(handle.createReadStream({ highWaterMark: 1 << 20 }), name);
  }
  await handle.close();
  if (facts.isDirectory()) throw new Error('it is a folder');
  return {
    name,
    size: facts.size,
    stream: (offset, size) => readFile(file, offset, Math.min(offset + size, facts.size)),
  };
}
