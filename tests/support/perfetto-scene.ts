/** What the tests of written Perfetto traces share. */
import {
  Counter,
  type Frame,
  type Mapping,
  PerfettoWriter,
  type Sequence,
} from '../writers/perfetto';
import { type OpenOptions, openTrace } from './trace';

export const MS = 1e6;
/** A time in the scene, in nanoseconds since boot. */
export const at = (ms: number) => (100_000 + ms) * MS;

export const LIBC: Mapping = { path: '/system/lib64/libc.so', buildId: Buffer.from([0xab, 0x01]) };
export const native = (...names: string[]): Frame[] =>
  names.map((name) => ({ mapping: LIBC, name }));

/** A sequence whose samples weigh one millisecond each. */
export function cpuSampler(writer: PerfettoWriter, machine?: number) {
  return writer.sequence({ machine }).timebase({ counter: Counter.cpuClock, frequency: 1000 });
}

/** `probes` stands for traced_probes on a recent kernel. */
export function perfettoBytes(write: (writer: PerfettoWriter, probes: Sequence) => unknown) {
  const writer = new PerfettoWriter();
  write(writer, writer.sequence().kernel('5.15.0-android'));
  return writer.take();
}

export function openPerfetto(write: Parameters<typeof perfettoBytes>[0], options?: OpenOptions) {
  return openTrace(perfettoBytes(write), options);
}
