/** The package's entry for pages and workers. It is bundled into dist/, beside tracedrop.wasm. */
import { TracedropError } from './error.ts';
import { compiledOnce, type Input, type OpenOptions, openWith } from './open.ts';
import type { Trace } from './trace.ts';

export * from './index.ts';
export type { Input, OpenOptions };

/** The package's own tracedrop.wasm, for `Trace.create` and `Comparison.create`. */
export const loadModule: () => Promise<WebAssembly.Module> = compiledOnce(async () => {
  // Bundlers know this form, and copy the file.
  const response = await fetch(new URL('./tracedrop.wasm', import.meta.url));
  if (response.ok) return response.arrayBuffer();
  throw new TracedropError('read-failed', `Cannot read ${response.url}: HTTP ${response.status}.`);
});

/** Reads a trace, with any notes and symbol files, in any order. */
export async function openTrace(
  files: Input | readonly Input[],
  how: OpenOptions = {},
): Promise<Trace> {
  return openWith(await loadModule(), [files].flat(), how);
}
