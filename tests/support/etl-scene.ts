/** The smallest useful ETL, for tests that add a few events to it: one process, its thread and two modules. */
import { type EtlImage, EtlWriter, KERNEL_BASE, type Phase } from '../writers/etl';
import type { Address, EtlOptions } from '../writers/etl-file';
import { folded } from './pprof';
import { openTrace, pprofOf } from './trace';

export const MS = 1_000_000;
export const APP = { pid: 100, name: 'app.exe' };
export const MAIN = { pid: 100, tid: 104, name: 'main' };
export const APP_IMAGE: EtlImage = {
  pid: 100,
  base: 0x40_0000,
  size: 0x1_0000,
  path: 'C:\\App\\app.exe',
};
export const KERNEL_IMAGE: EtlImage = {
  pid: 0,
  base: KERNEL_BASE,
  size: 0x10_0000,
  path: 'C:\\Windows\\ntoskrnl.exe',
};

export const app = (rva: number): Address => APP_IMAGE.base + rva;
export const nt = (rva: number): Address => KERNEL_BASE + rva;

export function describeScene(writer: EtlWriter, phase: Phase): EtlWriter {
  return writer
    .process(phase, APP)
    .thread(phase, MAIN)
    .image(phase, APP_IMAGE)
    .image(phase, KERNEL_IMAGE);
}

export function scene(options: EtlOptions = {}): EtlWriter {
  return describeScene(new EtlWriter(options), 'dcStart');
}

/** Exported milliseconds by stack. `from: 0` includes the process and thread frames. */
export async function stacksOf(
  etl: EtlWriter | Uint8Array,
  from = 2,
): Promise<Record<string, number>> {
  const trace = await openTrace(etl instanceof EtlWriter ? etl.finish() : etl);
  const stacks = Object.entries(folded(pprofOf(trace), { from }));
  return Object.fromEntries(stacks.map(([stack, ns]) => [stack, ns / MS]));
}
