/** The parts of a conversion that no tuning of the later stages can remove. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { PIECE_SIZE } from '../../wasm/api/source.ts';
import { ROOT } from '../support/paths';
import { median, usageOf } from './usage';

/** Starts Node.js, reads the file, and touches new pages until it has the conversion's peak size. */
const READ_AND_TOUCH = `
  const { openSync, readSync } = require('node:fs');
  const [file, peakMiB] = process.argv.slice(1);
  const piece = new Uint8Array(new WebAssembly.Memory({ initial: ${PIECE_SIZE >> 16} }).buffer);
  for (const descriptor = openSync(file); readSync(descriptor, piece) > 0; );
  new Uint8Array(Math.max(0, Math.round(peakMiB * 2 ** 20 - process.memoryUsage.rss()))).fill(1);`;

/** Stops at the file's last byte, when every event is decoded and none has been put in order. */
const DECODE = `
  import { openTrace } from '${pathToFileURL(join(ROOT, 'dist', 'node.js'))}';
  await openTrace(process.argv[1], { onProgress: ({ done, total }) => done === total && process.exit() });
  throw new Error('The last byte was never reported.');`;

/** Each as a multiple of `md5sum`. */
export function measureFloors(path: string, peakMiB: number, runs: number): Record<string, number> {
  const results = Array.from({ length: runs }, () => {
    const md5sum = usageOf(['md5sum', path]).seconds;
    const ratio = (args: string[]) => usageOf([process.execPath, ...args]).seconds / md5sum;
    return {
      bare: ratio(['-e', READ_AND_TOUCH, path, `${peakMiB}`]),
      decoding: ratio(['--input-type=module', '-e', DECODE, path]),
    };
  });
  const rounded = (values: number[]) => Number(median(values).toFixed(2));
  return {
    'bare (x)': rounded(results.map(({ bare }) => bare)),
    'decoding (x)': rounded(results.map(({ decoding }) => decoding)),
  };
}
