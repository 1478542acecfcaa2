/** Files and pipes, in Node.js. */
import { closeSync, openSync, readSync } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { instrumentsFolderProblem } from './instruments-folder.ts';
import { CHUNK_SIZE, type OpenFile, PIECE_SIZE, PIECES_A_TURN, type Source } from './source.ts';

/**
 * Reading on this thread is quicker than on another, whose cache the bytes would be in; the system
 * reads ahead anyway.
 */
function openFile(file: string, size: number): OpenFile {
  const descriptor = openSync(file, 'r');
  return {
    read: (offset, into) =>
      readSync(descriptor, into, 0, Math.max(0, Math.min(into.length, size - offset)), offset),
    pause: setImmediate,
    close: () => closeSync(descriptor),
  };
}

/** Holds the file open only while a stream runs, so there is nothing to close. */
async function* readFile(name: string, offset: number, end: number): AsyncIterable<Uint8Array> {
  if (offset >= end) return;
  const file = openFile(name, end);
  const buffer = new Uint8Array(Math.min(PIECE_SIZE, end - offset));
  try {
    for (let position = offset, pieces = 1; position < end; pieces++) {
      const size = file.read(position, buffer);
      if (size === 0) return;
      position += size;
      yield buffer.subarray(0, size);
      if (pieces % PIECES_A_TURN === 0) await file.pause();
    }
  } finally {
    file.close();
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
  // Files such as /proc/kallsyms claim to be empty.
  if (!facts.isDirectory() && (!facts.isFile() || facts.size === 0)) {
    const pipe = pipeSource(handle.createReadStream({ highWaterMark: 1 << 20 }), name);
    return facts.isFile() ? { ...pipe, path: file } : pipe;
  }
  await handle.close();
  if (facts.isDirectory()) throw new Error(instrumentsFolderProblem(name) ?? 'it is a folder');
  const stream = (offset: number, size: number): AsyncIterable<Uint8Array> =>
    readFile(file, offset, Math.min(offset + size, facts.size));
  stream.open = (): OpenFile => openFile(file, facts.size);
  return { name, size: facts.size, path: file, stream };
}
