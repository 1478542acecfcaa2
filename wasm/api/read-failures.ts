/** Turns whatever a source throws into an error that names the file. */
import { messageOf, TracedropError } from './error.ts';
import type { OpenFile, Source } from './source.ts';

function readFailure({ name }: Source, cause: unknown): TracedropError {
  return new TracedropError('read-failed', `Cannot read ${name}: ${messageOf(cause)}`, { cause });
}

function attempt<T>(source: Source, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw readFailure(source, cause);
  }
}

function openReporting(source: Source, open: () => OpenFile): OpenFile {
  const file = attempt(source, open);
  return { ...file, read: (offset, into) => attempt(source, () => file.read(offset, into)) };
}

export function reportingFailures(source: Source): Source {
  async function* stream(offset: number, size: number): AsyncIterable<Uint8Array> {
    try {
      yield* source.stream(offset, size);
    } catch (cause) {
      throw readFailure(source, cause);
    }
  }
  const { open } = source.stream;
  stream.open = open && ((): OpenFile => openReporting(source, open));
  return { name: source.name, size: source.size, stream };
}
