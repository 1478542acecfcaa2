/** A small recording to build tests on: one process, with one program mapped. */
import { type PerfLayout, PerfWriter } from '../writers/perf';
import { folded } from './pprof';
import { type OpenOptions, openTrace, pprofOf } from './trace';

export const MS = 1e6;
export const MAIN = { pid: 10, tid: 10 };
export const WORKER = { pid: 10, tid: 11 };
export const APP = { start: 0x40_0000, size: 0x1_0000, path: '/bin/app' };

/** The address that is exported as `app+offset`. */
export function inApp(offset: number): number {
  return APP.start + offset;
}

export function perfScene(layout?: PerfLayout): PerfWriter {
  return new PerfWriter(layout)
    .kernel()
    .name(MAIN, 'app')
    .name(WORKER, 'worker')
    .map(MAIN.pid, APP);
}

/** Totals by `process;thread;root;...;leaf`. */
export async function stacksOf(
  file: Uint8Array,
  options?: OpenOptions,
): Promise<Record<string, number>> {
  return folded(pprofOf(await openTrace(file, options)));
}
