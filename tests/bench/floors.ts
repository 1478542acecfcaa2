/** The parts of a conversion that no tuning of the later stages can remove. */
import { PIECE_SIZE } from '../../wasm/api/source.ts';
import { PROGRAM } from '../support/paths';
import { median, usageOf } from './usage';

/** Starts Node.js, reads the file, and touches new pages until it has the conversion's peak size. */
const READ_AND_TOUCH = `
  const { openSync, readSync } = require('node:fs');
  const [file, peakMiB] = process.argv.slice(1);
  const piece = new Uint8Array(new WebAssembly.Memory({ initial: ${PIECE_SIZE >> 16} }).buffer);
  for (const descriptor = openSync(file); readSync(descriptor, piece) > 0; );
  new Uint8Array(Math.max(0, Math.round(peakMiB * 2 ** 20 - process.memoryUsage.rss()))).fill(1);`;

/** Each as a multiple of `md5sum`. A survey decodes every event, but keeps no sample or stack. */
export function measureFloors(path: string, peakMiB: number, runs: number): Record<string, number> {
  const results = Array.from({ length: runs }, () => {
    const md5sum = usageOf(['md5sum', path]).seconds;
    const ratio = (args: string[]) => usageOf([process.execPath, ...args]).seconds / md5sum;
    return {
      bare: ratio(['-e', READ_AND_TOUCH, path, `${peakMiB}`]),
      survey: ratio([PROGRAM, '--survey', path]),
    };
  });
  const rounded = (values: number[]) => Number(median(values).toFixed(2));
  return {
    'bare (x)': rounded(results.map(({ bare }) => bare)),
    'survey (x)': rounded(results.map(({ survey }) => survey)),
  };
}
