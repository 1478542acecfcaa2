import { type ChromeRun, chromeRun } from './chrome-run';

/** The run behind the page's sample, with its true totals and symbol files. */
export function sampleRun(): ChromeRun {
  return chromeRun({
    seed: 2025,
    seconds: 8,
    pidBase: 8328,
    switches: true,
    etl: { compression: 'xpress' },
  });
}

/** The page's sample: a generated ETL with compressed buffers. */
export function sampleTrace(): Uint8Array {
  return sampleRun().etl;
}
