import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Trace } from '../../wasm/api/index.ts';
import { pprofTotal } from '../bench/pprof-samples';
import { APP, app, MAIN, MS, nt, scene } from '../support/etl-scene';
import { decodePprof, folded, frameText, type Pprof, rootTotals, totalsBy } from '../support/pprof';
import { goPprof, goPprofTop, inFolder, runCli } from '../support/programs';
import { openTrace, pprofOf } from '../support/trace';
import { type ChromeRun, chromeRun } from '../writers/chrome-run';

const run = chromeRun();
const gpu = run.process('gpu');
const tagsFor = (each: ChromeRun) =>
  ['meet', 'docs', 'mail'].map((role) => ({ process: `${each.process(role).pid}`, tag: role }));
let trace: Trace;
let pprof: Pprof;

beforeAll(async () => {
  trace = await openTrace(run.etl);
  pprof = decodePprof(trace.pprof());
});

describe('the profile', () => {
  test('has one column and no period type, as EtwToPprof’s has', () => {
    expect(pprof.columns).toEqual(['cpu/nanoseconds']);
    expect(pprof.raw.periodType).toBeUndefined();
    expect(pprof.total).toBe(run.defaultCpuNs);
    expect(pprofTotal(trace.pprof())).toBe(run.defaultCpuNs);
  });

  test('has a root frame for each kind of process', () => {
    const expected: Record<string, number> = {};
    for (const { role, frame, cpuNs } of run.processes) {
      if (cpuNs > 0 && role !== 'explorer') expected[frame] = (expected[frame] ?? 0) + cpuNs;
    }
    expect(rootTotals(pprof)).toEqual(expected);
    expect(Object.keys(expected)).toEqual(
      expect.arrayContaining([
        'chrome.exe',
        'chrome.exe (gpu-process)',
        'chrome.exe (renderer)',
        'chrome.exe (extension)',
        'chrome.exe (audio.mojom.AudioService)',
      ]),
    );
  });

  test('gives process and thread frames no address, mapping or system name, and repeats them as labels', () => {
    const bare = { address: 0n, mapping: null, systemName: '' };
    for (const { frames, labels } of pprof.samples) {
      expect(frames.slice(0, 2)).toMatchObject([
        { ...bare, name: labels.process },
        { ...bare, name: labels.thread },
      ]);
    }
  });

  test('labels each sample with its pid and tid, as numbers', () => {
    const threads = run.processes
      .filter(({ role }) => role !== 'explorer')
      .flatMap((each) => each.threads);
    const expected = threads
      .filter(({ cpuNs }) => cpuNs > 0)
      .map(({ pid, tid, cpuNs }) => [`[${pid},${tid}]`, cpuNs]);
    expect(totalsBy(pprof, ({ labels }) => JSON.stringify([labels.pid, labels.tid]))).toEqual(
      Object.fromEntries(expected),
    );
  });

  test('merges equal samples', () => {
    const keys = pprof.samples.map(
      ({ frames, labels }) =>
        `${labels.tid} ${frames.map((frame) => `${frameText(frame)}@${frame.address}`)}`,
    );
    expect(new Set(keys).size).toBe(keys.length);
  });

  test('has one mapping a module, at 0, with its file name and Breakpad id', () => {
    const expected = run.symbols.filter(({ module }) => module !== 'explorer.exe');
    expect(pprof.mappings.map(({ file, buildId }) => `${file} ${buildId}`).sort()).toEqual(
      expected.map(({ module, buildId }) => `${module} ${buildId}`).sort(),
    );
    for (const mapping of pprof.mappings)
      expect(mapping).toMatchObject({ start: 0n, offset: 0n, hasFunctions: false });
    const outside = pprof.samples
      .flatMap(({ frames }) => frames)
      .filter(({ address, mapping }) => mapping && address >= mapping.limit);
    expect(outside).toEqual([]);
    expect(pprof.mappings[0]?.file).toBe('chrome.exe');
  });

  test('comments on the source, the times, and each process and thread', () => {
    const text = pprof.comments.join('\n').replaceAll(',', '');
    const main = gpu.threads[0];
    const share = Math.floor((100 * gpu.cpuNs) / run.defaultCpuNs);
    expect(text).toMatch(/\bETL\b|\bETW\b/i);
    expect(text).toMatch(/wall.*\b(2000(\.0+)? ?ms|2(\.0+)? ?s)/i);
    expect(text).toMatch(
      new RegExp(`CPU.*\\b(${run.defaultCpuNs / MS}|${run.defaultCpuNs / 1e9})`, 'i'),
    );
    const lineOf = (name: string) => text.split('\n').find((line) => line.includes(name));
    expect(lineOf(gpu.frame)).toMatch(new RegExp(`\\b${gpu.cpuNs / MS}(\\.0+)? ?ms`));
    expect(lineOf(gpu.frame)).toMatch(new RegExp(`\\b${share}\\.\\d+ ?%`));
    expect(lineOf('CrGpuMain')).toMatch(
      new RegExp(`^#.*\\b${(main?.cpuNs ?? 0) / MS}(\\.0+)? ?ms`),
    );
  });

  test('holds no command line or user folder', async () => {
    const path = 'C:\\Users\\private-name\\tool.exe';
    const thread = { pid: 200, tid: 204 };
    const etl = scene()
      .process('dcStart', {
        pid: 200,
        name: 'tool.exe',
        commandLine: `${path} --token=private-token`,
      })
      .thread('dcStart', thread);
    etl.image('dcStart', {
      pid: 200,
      base: 0x1000,
      size: 0x1000,
      path,
      pdb: { guid: '1'.repeat(32), age: 1, path: `${path}.pdb` },
    });
    const text = gunzipSync(
      (await openTrace(etl.at(1).stackSample(thread, [0x1001]).finish())).pprof(),
    ).toString('latin1');
    expect(text).toContain('tool.exe');
    expect(text).not.toContain('private');
  });

  test('is the same bytes from the library and the command line, whatever came before', () => {
    trace.pprof({ includeProcessIds: true, unknownFrames: 'module' });
    const bytes = trace.pprof({ tags: [{ process: `${gpu.pid}`, tag: 'GPU' }], timeStart: 0.5 });
    inFolder({ trace: run.etl }, (cwd) => {
      expect(
        runCli(['--tag-pid', `${gpu.pid}:GPU`, '--timeStart=0.5', 'trace'], { cwd }).status,
      ).toBe(0);
      expect(readFileSync(join(cwd, 'profile.pb.gz')).equals(bytes)).toBe(true);
    });
  });
});

describe('frames', () => {
  const small = () =>
    openTrace(
      scene()
        .at(1)
        .stackSample(MAIN, [nt(2), 0x99, app(1)])
        .finish(),
    );

  test('an unnamed thread, or one named by an address, is anonymous', async () => {
    const etl = scene()
      .thread('dcStart', { pid: APP.pid, tid: 1 })
      .thread('dcStart', { pid: APP.pid, tid: 2, name: '0x7ff6' });
    const found = pprofOf(
      await openTrace(etl.at(1).sample(1, app(1)).at(2).sample(2, app(1)).finish()),
    );
    expect(folded(found)).toEqual({ 'app.exe;anonymous thread;app.exe+0x1': 2 * MS });
  });

  test('ids are appended on request', async () => {
    const stack = 'app.exe+0x1;0x99;ntoskrnl.exe+0x2';
    expect(folded(pprofOf(await small(), { includeProcessIds: true }))).toEqual({
      [`app.exe (100);main;${stack}`]: MS,
    });
    expect(folded(pprofOf(await small(), { includeProcessAndThreadIds: true }))).toEqual({
      [`app.exe (100);main (104);${stack}`]: MS,
    });
    expect(
      rootTotals(pprofOf(trace, { includeProcessIds: true }))[`${gpu.frame} (${gpu.pid})`],
    ).toBe(gpu.cpuNs);
  });

  test('unsplit, Chrome is one process frame', () => {
    const [dwm, audiodg] = [run.process('dwm').cpuNs, run.process('audiodg').cpuNs];
    expect(rootTotals(decodePprof(trace.pprof({ splitChromeProcesses: false })))).toEqual({
      'chrome.exe': run.defaultCpuNs - dwm - audiodg,
      'dwm.exe': dwm,
      'audiodg.exe': audiodg,
    });
  });

  test('an unsymbolized frame can carry its module’s name, and keeps its address', async () => {
    const frames = pprofOf(await small(), { unknownFrames: 'module' }).samples[0]?.frames;
    expect(frames?.[2]).toMatchObject({
      name: '[app.exe]',
      address: 1n,
      mapping: { file: 'app.exe', hasFunctions: false },
    });
    expect(frames?.[4]).toMatchObject({ name: '[ntoskrnl.exe]', address: 2n });
  });
});

describe('go tool pprof', () => {
  test('shows a tagged frame with its total, spelled as it was typed', () => {
    const top = goPprofTop(trace.pprof({ tags: [{ process: `${gpu.pid}`, tag: 'a::b <GPU>' }] }));
    expect(top.totalNs).toBe(run.defaultCpuNs);
    expect(top.cumNs['chrome.exe (a::b <GPU>)']).toBe(gpu.cpuNs);
    expect(top.flatNs.layoutTiles).toBe(run.process('meet').selfNs.layoutTiles);
  });

  test('focuses on a pid by number', () => {
    const top = goPprofTop(trace.pprof(), { flags: [`-tagfocus=pid=${run.process('docs').pid}`] });
    expect(top.cumNs['chrome.exe (renderer)']).toBe(run.process('docs').cpuNs);
  });

  test('keeps the table of threads out of its reports', () => {
    expect(goPprof(['-comments'], trace.pprof())).toContain('CrGpuMain');
    expect(goPprof(['-top', '-nodecount=1'], trace.pprof())).not.toContain('CrGpuMain');
  });

  test('cancels two runs with different pids and equal tags', async () => {
    const other = chromeRun({ pidBase: 20_000, build: 1 });
    const profile = (await openTrace(other.etl)).pprof({ tags: tagsFor(other) });
    const top = goPprofTop(profile, { base: trace.pprof({ tags: tagsFor(run) }) });
    expect(top).toEqual({ totalNs: run.defaultCpuNs, flatNs: {}, cumNs: {} });
  });

  test('finds the one slower function in a diff', async () => {
    const slower = chromeRun({ pidBase: 20_000, slower: true });
    const profile = (await openTrace(slower.etl)).pprof({ tags: tagsFor(slower) });
    const top = goPprofTop(profile, { base: trace.pprof({ tags: tagsFor(run) }) });
    const layoutNs = (each: ChromeRun) => each.process('meet').selfNs.layoutTiles ?? 0;
    const [worst] = Object.entries(top.flatNs).sort((a, b) => b[1] - a[1]);
    expect(worst).toEqual(['layoutTiles', layoutNs(slower) - layoutNs(run)]);
    expect(top.cumNs['chrome.exe (meet)']).toBe(
      slower.process('meet').cpuNs - run.process('meet').cpuNs,
    );
  });
});
