import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { chromeRun } from '../../tests/writers/chrome-run.ts';
import { blobSource, bytesSource, type Progress, type Source, Trace } from './index.ts';
import { Module } from './module.ts';

const wasm = await WebAssembly.compile(
  readFileSync(new URL('../../build/wasm/tracedrop.wasm', import.meta.url)),
);
const run = chromeRun({ seconds: 0.5 });

async function opened(): Promise<Trace> {
  const trace = await Trace.create(wasm);
  await trace.add(bytesSource(run.etl));
  return trace;
}

test('reads the trace before its notes, with progress over both', async () => {
  const hidden = chromeRun({ seconds: 0.5, hideTypes: true });
  const { pid } = hidden.process('gpu');
  const text = `Chrome PIDs by process type:\r\nC:\\chrome.exe (${hidden.process('browser').pid})\r\n    gpu-process : ${pid}\r\n`;
  const sources = [blobSource(new File([text], 'a.txt')), bytesSource(hidden.etl, 'a.etl')];
  const trace = await Trace.create(wasm);
  expect(await Promise.all(sources.map((each) => trace.identify(each)))).toEqual([
    'notes',
    'trace',
  ]);

  const seen: Progress[] = [];
  await trace.addAll(sources, { onProgress: (progress) => seen.push(progress) });
  const total = hidden.etl.length + text.length;
  expect(seen[0]?.name).toBe('a.etl');
  expect(seen.at(-1)).toEqual({ name: 'a.txt', done: total, total });
  const gpu = trace.query('overview').processes.find((row) => row.pid === pid);
  expect(gpu?.chromeType).toBe('gpu-process');
});

test('failures carry a code', async () => {
  const junk = (await Trace.create(wasm)).add(bytesSource(new Uint8Array(5000).fill(0xee)));
  await expect(junk).rejects.toMatchObject({ code: 'bad-input' });

  const failing: Source = {
    name: 'gone.etl',
    size: run.etl.length,
    async *stream() {
      yield run.etl.subarray(0, 100);
      throw new Error('unplugged');
    },
  };
  await expect((await Trace.create(wasm)).add(failing)).rejects.toMatchObject({
    code: 'read-failed',
    message: 'Cannot read gone.etl: unplugged',
  });

  const small = Trace.create(wasm, { memoryBudget: 100_000 });
  await expect(small.then((trace) => trace.add(bytesSource(run.etl)))).rejects.toMatchObject({
    code: 'no-memory',
  });

  const trace = await opened();
  expect(() => trace.pprof({ processFilter: 'absent.exe' })).toThrow(
    expect.objectContaining({ code: 'empty' }),
  );
  trace.close();
  expect(() => trace.query('overview')).toThrow('closed');
});

test('a signal stops the reading', async () => {
  const controller = new AbortController();
  const reading = (await Trace.create(wasm)).add(bytesSource(run.etl), {
    signal: controller.signal,
    onProgress: () => controller.abort(new Error('enough')),
  });
  await expect(reading).rejects.toThrow('enough');
});

test('a writer that throws stops its query and leaves the trace usable', async () => {
  const trace = await opened();
  const before = trace.pprof();
  const refuse = () => {
    throw new Error('disk full');
  };
  expect(() => trace.pprof({}, refuse)).toThrow('disk full');
  expect(trace.pprof()).toEqual(before);
});

test('a trace whose memory lies above 2 GB gives the same profile', async ({ onTestFinished }) => {
  const expected = (await opened()).pprof();
  const { create } = Module;
  onTestFinished(() => {
    Module.create = create;
  });
  // Pages that are never touched cost nothing.
  Module.create = async (bytes) => {
    const module = await create(bytes);
    for (let i = 0; i < 3; i++) module.allocate(2 ** 30);
    return module;
  };
  const trace = await opened();
  expect(trace.memoryBytes).toBeGreaterThan(3 * 2 ** 30);
  expect(trace.pprof()).toEqual(expected);
  expect(() => trace.pprof({ processFilter: 'absent.exe' })).toThrow('absent.exe');
});
