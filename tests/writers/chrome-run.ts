/** A made-up recording of Chrome on Windows, with the true totals that a reader should find in it. */
import { win32 } from 'node:path';
import { item } from './bytes';
import { ChromeCode, type SymbolFile, VOLUME } from './chrome-code';
import { type HangTruth, Machine, type Slowdown, type ThreadTruth } from './chrome-machine';
import { PROCESSES, type ProcessPlan } from './chrome-workload';
import { EtlWriter } from './etl';
import type { EtlOptions } from './etl-file';
import { Random } from './random';

export interface ChromeRunOptions {
  seed?: number;
  seconds?: number;
  /** The browser's pid; the other ids follow it. Nothing else depends on it. */
  pidBase?: number;
  /** Records context switches and wake-ups, with their stacks. The samples stay the same. */
  switches?: boolean;
  /** The browser's main thread waits for a lock during a fifth of the run. On with `switches` by default. */
  hang?: boolean;
  /** `true`: `layoutTiles` in the `meet` renderer takes three times as long. */
  slower?: boolean | Slowdown;
  /** Another build has other PDB ids and addresses for the same functions. */
  build?: number;
  /** Leaves the switches off the command lines, so that only notes can tell the types. */
  hideTypes?: boolean;
  etl?: EtlOptions;
}

export interface ProcessTruth {
  /** browser, gpu, meet, docs, mail, extension, network, audio, storage, crashpad, dwm, audiodg, explorer... */
  role: string;
  pid: number;
  name: string;
  chromeType: string | null;
  /** The root frame of an export with no tags. */
  frame: string;
  samples: number;
  cpuNs: number;
  interruptSamples: number;
  /** CPU time by innermost function. */
  selfNs: Record<string, number>;
  threads: ThreadTruth[];
}

export interface ChromeRun {
  etl: Uint8Array;
  durationNs: number;
  idleSamples: number;
  processes: ProcessTruth[];
  process(role: string): ProcessTruth;
  /** What an export with the default filter holds: Chrome, dwm and audiodg. */
  defaultCpuNs: number;
  hang: HangTruth | null;
  symbols: SymbolFile[];
}

const CPUS = 8;
const SLOWER_LAYOUT: Slowdown = { role: 'meet', name: 'layoutTiles', factor: 3 };
/** Leaves room for a process's tids after its pid. */
const PID_STEP = 148;

function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, each) => total + value(each), 0);
}

function processTruth(plan: ProcessPlan, pid: number, threads: ThreadTruth[]): ProcessTruth {
  const { role, chromeType = null } = plan;
  const name = win32.basename(plan.path);
  const selfNs: Record<string, number> = {};
  for (const [leaf, ns] of threads.flatMap((thread) => Object.entries(thread.selfNs))) {
    selfNs[leaf] = (selfNs[leaf] ?? 0) + ns;
  }
  return {
    role,
    pid,
    name,
    chromeType,
    frame: chromeType === null || chromeType === 'browser' ? name : `${name} (${chromeType})`,
    samples: sum(threads, (thread) => thread.samples),
    cpuNs: sum(threads, (thread) => thread.cpuNs),
    interruptSamples: sum(threads, (thread) => thread.interruptSamples),
    selfNs,
    threads,
  };
}

export function chromeRun(options: ChromeRunOptions = {}): ChromeRun {
  const {
    seed = 1,
    seconds = 2,
    pidBase = 4000,
    switches = false,
    hang = switches,
    slower = false,
  } = options;
  const endMs = Math.round(seconds * 1000);
  const writer = new EtlWriter({ cpus: CPUS, endMs, ...options.etl });
  const code = new ChromeCode(options.build ?? 0);
  const slowdown = slower === true ? SLOWER_LAYOUT : slower || null;
  const machine = new Machine(writer, code, new Random(seed), {
    cpus: CPUS,
    endMs,
    switches,
    hang,
    slowdown,
  });
  const running = PROCESSES.map((plan, index) => {
    const pid = pidBase + index * PID_STEP;
    const threads = plan.threads.map((thread, number) =>
      machine.addThread(plan.role, thread, pid, pid + 4 * (number + 1)),
    );
    return { plan, pid, threads };
  });

  const rundown = (phase: 'dcStart' | 'dcEnd'): void => {
    writer
      .process(phase, { pid: 0, name: 'Idle', commandLine: '' })
      .thread(phase, { pid: 0, tid: 0 });
    writer
      .process(phase, { pid: 4, name: 'System', commandLine: '' })
      .image(phase, code.kernelImage());
    for (const { plan, pid, threads } of running) {
      const commandLine =
        `"C:${plan.path}" ${options.hideTypes ? '' : (plan.switches ?? '')}`.trimEnd();
      writer.process(phase, {
        pid,
        parent: plan.switches ? pidBase : 4,
        name: win32.basename(plan.path),
        commandLine,
      });
      for (const { tid, name } of threads) writer.thread(phase, { pid, tid, name: name ?? '' });
      for (const image of code.images(plan, pid)) writer.image(phase, image);
    }
  };

  writer
    .volume(`${VOLUME}\\`, 'C:\\')
    .volume('\\SystemRoot\\', 'C:\\Windows\\')
    .interval('start', 1);
  rundown('dcStart');
  for (const { plan, pid } of running) {
    if (plan.script) writer.v8Source('start', { pid, sourceId: 1, url: plan.script });
    for (const [index, method] of code.scriptMethods(plan, pid).entries()) {
      writer.v8Method('start', { ...method, sourceId: 1, line: 10 + 25 * index });
    }
  }
  machine.run();
  writer.at(endMs).interval('end', 1);
  rundown('dcEnd');

  const processes = running.map(({ plan, pid, threads }) => processTruth(plan, pid, threads));
  const byDefault = processes.filter(({ name }) =>
    ['chrome.exe', 'dwm.exe', 'audiodg.exe'].includes(name),
  );
  return {
    etl: writer.finish(),
    durationNs: endMs * 1e6,
    idleSamples: machine.idleSamples,
    processes,
    process: (role) =>
      item(
        processes,
        processes.findIndex((each) => each.role === role),
      ),
    defaultCpuNs: sum(byDefault, (each) => each.cpuNs),
    hang: machine.hang,
    symbols: code.symbolFiles(),
  };
}
