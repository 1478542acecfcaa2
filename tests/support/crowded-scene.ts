/** Ten seconds of 20 processes in which no stack repeats: a small file that takes much memory. */
import { item } from '../writers/bytes';
import { EtlWriter, KERNEL_BASE } from '../writers/etl';
import { UniversalWriter } from '../writers/nettrace';
import { CPU_CLOCK, Field, Marker, PerfWriter } from '../writers/perf';
import { Random } from '../writers/random';
import { at, cpuSampler, native, perfettoBytes } from './perfetto-scene';

/** A whole load is past it, and a tenth of the time or one process is within it. */
export const CROWDED_BUDGET_MIB = 5;

const THREADS = Array.from({ length: 20 }, (_, i) => ({ pid: 100 + 4 * i, tid: 100 + 4 * i }));
const ADDRESSES = Array.from({ length: 100 }, (_, i) => 0x1000 + 16 * i);

function* samples() {
  const random = new Random(1);
  for (let ms = 1; ms <= 10_000; ms++) {
    const stack = Array.from({ length: 30 }, () => random.pick(ADDRESSES));
    yield { ms, thread: item(THREADS, ms % THREADS.length), stack };
  }
}

export const CROWDED: Record<'etl' | 'nettrace' | 'perf' | 'perfetto', () => Uint8Array> = {
  /** Every stack is given by a key, which is defined after its use. */
  etl() {
    const writer = new EtlWriter().interval('start', 1);
    for (const thread of THREADS)
      writer.process('dcStart', { pid: thread.pid, name: 'server.exe' }).thread('dcStart', thread);
    for (const { ms, thread, stack } of samples()) {
      writer.at(ms).sample(thread.tid, item(stack, 0));
      writer.stackKey('user', thread, KERNEL_BASE, ms);
      writer.at(ms + 0.5).defineKey(KERNEL_BASE, stack);
    }
    return writer.finish();
  },
  nettrace() {
    const writer = new UniversalWriter();
    for (const { ms, thread, stack } of samples()) writer.at(ms).cpu(thread, stack);
    return writer.finish();
  },
  perf() {
    const fields = Field.ip | Field.tid | Field.time | Field.period | Field.callchain;
    const writer = new PerfWriter({ events: [{ ...CPU_CLOCK, period: 1e6, fields }] });
    for (const { ms, thread, stack } of samples())
      writer.at(ms).sample(thread, { chain: [Marker.user, ...stack] });
    return writer.finish();
  },
  perfetto: () =>
    perfettoBytes((writer) => {
      const sampler = cpuSampler(writer);
      const frames = native(...ADDRESSES.map(String));
      for (const { ms, thread, stack } of samples())
        sampler.sample({
          time: at(ms),
          ...thread,
          stack: [...stack, ...stack].map((address) => item(frames, (address - 0x1000) / 16)),
        });
    }),
};
