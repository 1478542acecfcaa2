/** Recordings with very many of one thing, and the CPU time that each step takes on them. */
import type { Tag } from '../../wasm/api/index.ts';
import { item } from '../writers/bytes';
import type { Code, Recorder, Stack, Task } from '../writers/recorder';
import { ALL, openTrace } from './trace';

type Crowd = (recorder: Recorder, count: number) => void;

const MAIN: Task = { pid: 100, tid: 100, name: 'chrome.exe' };
const LIBRARY: Code = { name: 'engine.dll', start: 0x1000_0000, size: 0x1000_0000 };
const ROOT = { code: LIBRARY, offset: 0x10 };
const STACK: Stack = [{ code: LIBRARY, offset: 0x20 }, ROOT];

const codeAt = (place: number, name: string, size = 0x1000): Code => ({
  name,
  start: 0x1_0000_0000 + place * 0x1000,
  size,
});
const stackIn = (code: Code): Stack => [{ code, offset: 0x10 }, ROOT];

/** Starts the main process, then takes a step every two milliseconds. */
function stepwise(step: (recorder: Recorder, ms: number, i: number) => void): Crowd {
  return (recorder, count) => {
    recorder.start(1, MAIN);
    recorder.module(1, MAIN.pid, LIBRARY);
    for (let i = 0; i < count; i++) step(recorder, 2 + 2 * i, i);
  };
}

function tasks(taskAt: (i: number) => Task, exits = false): Crowd {
  return stepwise((recorder, ms, i) => {
    const task = taskAt(i);
    recorder.start(ms, task);
    if (task.pid === task.tid) recorder.module(ms, task.pid, LIBRARY);
    recorder.run(ms, task, STACK);
    if (exits) recorder.exit(ms + 1, task);
  });
}

function code(kind: 'module' | 'method', codeOf: (i: number) => Code): Crowd {
  return stepwise((recorder, ms, i) => {
    const loaded = codeOf(i);
    recorder[kind](ms, MAIN.pid, loaded);
    recorder.run(ms, MAIN, stackIn(loaded));
  });
}

export const CROWDS = {
  processes: tasks((i) => ({ pid: 200 + i, tid: 200 + i, name: `program${i}` })),
  'processes of one name': tasks((i) => ({ pid: 200 + i, tid: 200 + i, name: 'chrome.exe' })),
  'reuses of a pid': tasks(() => ({ pid: 200, tid: 200, name: 'chrome.exe' }), true),
  threads: tasks((i) => ({ pid: MAIN.pid, tid: 200 + i, name: `worker${i}` })),
  'reuses of a tid': tasks(() => ({ pid: MAIN.pid, tid: 200, name: 'worker' }), true),
  modules: code('module', (i) => codeAt(i, `library${i}.dll`)),
  'builds of one module': code('module', (i) => codeAt(i, 'library.dll', 0x1000 - (i % 0xf00))),
  'modules at one address': code('module', (i) => codeAt(0, `library${i}.dll`)),
  methods: code('method', (i) => codeAt(i, `method${i}`)),
  'methods at one address': code('method', (i) => codeAt(0, `method${i}`, 0x100 + (i % 97))),
  stacks: stepwise((recorder, ms, i) =>
    recorder.run(ms, MAIN, [{ code: LIBRARY, offset: 0x100 + 4 * i }, ROOT]),
  ),
} satisfies Record<string, Crowd>;

export function crowded(recorder: Recorder, crowd: keyof typeof CROWDS, count: number): Uint8Array {
  CROWDS[crowd](recorder, count);
  return recorder.finish();
}

/** Unlike the time on the clock, this changes little when the machine is busy. */
export async function cpuMsOf(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Milliseconds of CPU by step, with a tag on every process and every process picked by its key. */
export async function costsOf(bytes: Uint8Array, samples: number): Promise<Record<string, number>> {
  const costs: Record<string, number> = {};
  const timed = async <T>(step: string, work: () => T | Promise<T>): Promise<T> => {
    const results: { value: T }[] = [];
    costs[step] = await cpuMsOf(async () => results.push({ value: await work() }));
    return item(results, 0).value;
  };
  const trace = await timed('load', () => openTrace(bytes));
  const ask = (step: string, query: string, options: object = ALL) =>
    timed(step, () => trace.queryBytes(query, options));

  const overview = trace.query('overview', { ...ALL, threads: false });
  const { processes, total, scheduling, hasTimestamps } = overview;
  if (total.samples !== samples) throw new Error(`${total.samples} samples, not ${samples}`);
  const pids = processes.filter(({ pid }) => pid !== null).map(({ key }) => key);
  const tags = pids.map((key): Tag => ({ process: key, tag: `tag ${key}` }));
  await ask('overview', 'overview', { ...ALL, threads: true });
  await ask('tagged overview', 'overview', { pids, tags });
  await ask('flame', 'flame');
  if (hasTimestamps) await ask('strips', 'strips');
  await ask('modules', 'moduleCosts');
  await ask('export', 'pprof', { ...ALL, unknownFrames: 'module' });
  if (scheduling !== 'none' && hasTimestamps)
    await ask('thread time', 'pprof', { ...ALL, threadTime: true });
  for (const [kind, options] of Object.entries({ untagged: ALL, tagged: { pids, tags } })) {
    const aggregate = await ask(`${kind} aggregate`, 'aggregate', options);
    await timed(`${kind} compare`, () => trace.compare(aggregate, aggregate));
    for (const query of ['compareFacts', 'comparePairs', 'compareTable', 'compareFlame'])
      await ask(`${kind} ${query}`, query, {});
  }
  trace.close();
  return costs;
}
