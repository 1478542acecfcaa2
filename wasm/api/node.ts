/** The package's entry for Node.js. It is bundled into dist/, beside tracedrop.wasm. */
import { readFile } from 'node:fs/promises';
import { messageOf, TracedropError } from './error.ts';
import { fileSource } from './file-source.ts';
import { compiledOnce, type OpenOptions, openWith, type Input as Portable } from './open.ts';
import type { Trace } from './trace.ts';

export { fileSource, pipeSource } from './file-source.ts';
export * from './index.ts';
export type { OpenOptions };

/** A file. A string is its path. */
export type Input = string | Portable;

/** The package's own tracedrop.wasm, for `Trace.create` and `Comparison.create`. */
export const loadModule: () => Promise<WebAssembly.Module> = compiledOnce(() =>
  readFile(new URL('./tracedrop.wasm', import.meta.url)),
);

async function portable(input: Input): Promise<Portable> {
  if (typeof input !== 'string') return input;
  try {
    return await fileSource(input);
  } catch (cause) {
    throw new TracedropError('read-failed', `Cannot read ${input}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads a trace, with any notes and symbol files, in any order. */
export async function openTrace(
  files: Input | readonly Input[],
  how: OpenOptions = {},
): Promise<Trace> {
  return openWith(await loadModule(), await Promise.all([files].flat().map(portable)), how);
}
