/** What `browser.ts` and `node.ts` share: from files to a trace in one call. */
import { TracedropError } from './error.ts';
import { blobSource, bytesSource, type Source } from './source.ts';
import { type AddOptions, type Settings, Trace } from './trace.ts';

/** A file. A `File` is a `Blob`. */
export type Input = Blob | Uint8Array | ArrayBuffer | Source;

export interface OpenOptions extends AddOptions, Settings {}

/** Compiles on the first call, and again only after a failure. */
export function compiledOnce(read: () => Promise<BufferSource>): () => Promise<WebAssembly.Module> {
  let compiled: Promise<WebAssembly.Module> | undefined;
  return () => {
    compiled ??= read()
      .then((bytes) => WebAssembly.compile(bytes))
      .catch((error: unknown) => {
        compiled = undefined;
        throw error;
      });
    return compiled;
  };
}

function sourceOf(input: Input): Source {
  if (input instanceof Blob) return blobSource(input);
  if (input instanceof Uint8Array) return bytesSource(input);
  if (input instanceof ArrayBuffer) return bytesSource(new Uint8Array(input));
  if (typeof input?.stream === 'function') return input;
  throw new TracedropError('usage', 'Give a File, a Blob, bytes, a Source or, in Node.js, a path.');
}

export async function openWith(
  wasm: WebAssembly.Module,
  inputs: readonly Input[],
  how: OpenOptions,
): Promise<Trace> {
  if (inputs.length === 0) throw new TracedropError('usage', 'Give a trace to read.');
  const trace = await Trace.create(wasm, how);
  await trace.addAll(inputs.map(sourceOf), how);
  return trace;
}
