/** --localSymbols takes what this machine has, and only where it is the recording's own. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { argumentsFor } from '../../wasm/api/index.ts';
import { recordingOf } from '../support/elf-scene';
import { servingFiles, startMockStore } from '../support/mock-store';
import { PROGRAM, ROOT } from '../support/paths';
import { decodePprof } from '../support/pprof';
import { outputOf } from '../support/programs';
import { openTrace } from '../support/trace';
import { jitdump } from '../writers/jitdump';
import { BOOT_NS, KERNEL_BASE, PerfWriter } from '../writers/perf';

const CORPUS = join(ROOT, 'tests', 'fixtures', 'corpus', 'symbols');
const BINARY = fs.readFileSync(join(CORPUS, 'spinsleep-lld'));
const ANSWERS = JSON.parse(fs.readFileSync(join(CORPUS, 'spinsleep-lld.expected.json'), 'utf8'));
const ID = ANSWERS.build_id;
const ROW = ANSWERS.addresses.find(({ kind }) => kind === 'function');
const NAMED = [`${ROW.frames[0].function}:${ROW.frames[0].line}`];

let folder = '';

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'tracedrop-local-'));
  return () => fs.rmSync(folder, { recursive: true });
});

function put(name: string, content: Uint8Array | string) {
  const file = join(folder, name);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

async function convert(args = ['perf.data'], env = {}) {
  const child = spawn(process.execPath, [PROGRAM, ...args], {
    cwd: folder,
    env: { HOME: folder, ...env },
  });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect({ status, stderr }).toMatchObject({ status: 0 });
  const bytes = fs.readFileSync(join(folder, 'profile.pb.gz'));
  const names = decodePprof(bytes).samples.flatMap(({ frames: [, , leaf] }) =>
    leaf?.name ? [`${leaf.name}:${leaf.line}`] : [],
  );
  return { stderr, names, bytes };
}

describe('a program', () => {
  function record(buildId: string | undefined) {
    const recording = recordingOf(join(folder, 'app'), buildId, [Number(ROW.file_offset)]);
    put('perf.data', recording);
    return recording;
  }

  test("is read at its recorded path, but not by the page's command", async () => {
    const trace = await openTrace(record(ID));
    put('app', BINARY);
    expect(await convert()).toMatchObject({ names: NAMED, stderr: '' });
    const { bytes } = await convert(
      argumentsFor({}, ['perf.data'], undefined, undefined, [], false),
    );
    expect(bytes).toEqual(Buffer.from(trace.pprof({})));
  });

  test("that was rebuilt is refused, and perf's copy is used", async () => {
    record(ID);
    put('app', fs.readFileSync(join(CORPUS, 'spinsleep')));
    expect(await convert()).toMatchObject({
      names: [],
      stderr: expect.stringContaining('app is from another build'),
    });
    put(`.debug/.build-id/${ID.slice(0, 2)}/${ID.slice(2)}/elf`, BINARY);
    expect(await convert()).toMatchObject({ names: NAMED, stderr: '' });
  });

  test('without a recorded build id is not read, nor is a pipe in its place', async () => {
    record(undefined);
    put('app', BINARY);
    expect(await convert()).toMatchObject({
      names: [],
      stderr: expect.stringContaining('no build id for app'),
    });
    record(ID);
    fs.rmSync(join(folder, 'app'));
    outputOf('mkfifo', ['app'], { cwd: folder });
    expect((await convert()).names).toEqual([]);
  });

  test('leads to its debug file by its debug link', async () => {
    record(ID);
    put('.debug/other-name', fs.readFileSync(join(CORPUS, 'spinsleep-lld.debug')));
    const args = ['--strip-debug', '--add-gnu-debuglink=.debug/other-name'];
    outputOf('objcopy', [...args, join(CORPUS, 'spinsleep-lld'), 'app'], { cwd: folder });
    expect((await convert()).names).toEqual(NAMED);
  });

  test('that is not here comes from DEBUGINFOD_URLS, and then from the cache', async () => {
    record(ID);
    const path = `buildid/${ID}/debuginfo`;
    const { url, asked, stop } = await startMockStore(servingFiles({ [path]: BINARY }));
    onTestFinished(stop);
    const env = { DEBUGINFOD_URLS: url };
    expect((await convert(['--localSymbols', 'false', 'perf.data'], env)).names).toEqual([]);
    expect((await convert(undefined, env)).names).toEqual(NAMED);
    expect((await convert(undefined, env)).names).toEqual(NAMED);
    expect(asked).toEqual([path]);
  });
});

describe('JIT code', () => {
  // No process can have this pid, so no real map is in the way.
  const task = { pid: 2 ** 23 + process.pid, tid: 2 ** 23 + process.pid };
  const MAP = `/tmp/perf-${task.pid}.map`;
  const CODE = 0x7f00_0000_0000;

  /** Writes a recording of one second that ended just now, if `shiftMs` is 0. */
  function record(shiftMs = 0) {
    const now = (Number(process.hrtime.bigint()) - BOOT_NS) / 1e6 + shiftMs;
    const writer = new PerfWriter().name(task, 'node');
    writer.map(task.pid, { start: CODE, size: 0x1000, path: '//anon' });
    writer.map(task.pid, {
      start: 0x1000,
      size: 0x1000,
      path: join(folder, `jit-${task.pid}.dump`),
    });
    writer.at(now - 1000).sample(task, { user: [CODE + 1] });
    writer.at(now).sample(task, { user: [CODE + 0x101] });
    return fs.statSync(put('perf.data', writer.finish())).mtimeMs;
  }

  const touch = (file: string, ms: number) => fs.utimesSync(file, ms / 1000, ms / 1000);

  function putMap(writtenMs: number) {
    onTestFinished(() => fs.rmSync(MAP, { force: true }));
    fs.writeFileSync(MAP, '7f0000000000 10 hot\n7f0000000100 10 old\n7f0000000100 10 new\n');
    touch(MAP, writtenMs);
  }

  test('is named by a map that was written during the recording, where it is certain', async () => {
    putMap(record() - 500);
    expect(await convert()).toMatchObject({
      names: ['hot:0'],
      stderr: expect.stringContaining('stay unnamed: 1'),
    });
    expect((await convert(['--symbols', MAP, 'perf.data'])).names.sort()).toEqual([
      'hot:0',
      'new:0',
    ]);
  });

  test.each([
    ['is older than the recording', 0, -3_600_000],
    ['is newer than the recording', 0, 2000],
    ['lies beside a recording of another boot', 3_600_000, -500],
  ])('is not named by a map that %s', async (_, shiftMs, ageMs) => {
    putMap(record(shiftMs) + ageMs);
    const { names, stderr } = await convert();
    expect(names).toEqual([]);
    expect(stderr).toMatch(new RegExp(`Add its ${MAP}.*--perf-basic-prof`));
  });

  test('is named by the jitdump file that the process mapped', async () => {
    const dump = jitdump(task.pid, [{ ms: 0, start: CODE, size: 16, name: 'dumped' }]);
    touch(put(`jit-${task.pid}.dump`, dump), record() - 500);
    expect((await convert()).names).toEqual(['dumped:0']);
  });
});

test("the kernel is named by perf's copy for its build id, and not by this machine's", async () => {
  const id = 'ab'.repeat(20);
  const task = { pid: 10, tid: 10 };
  const writer = new PerfWriter().name(task, 'app').kernel().buildId('[kernel.kallsyms]', id);
  put(
    'perf.data',
    writer
      .at(1)
      .sample(task, { kernel: [KERNEL_BASE + 0x1010] })
      .sample(task, { kernel: [KERNEL_BASE + 0x3010] })
      .finish(),
  );
  expect(await convert()).toMatchObject({
    names: [],
    stderr: expect.stringContaining('/proc/kallsyms'),
  });
  const symbols =
    'ffffffff81000000 T _text\nffffffff81001000 T schedule\nffffffff81002000 T _etext\n';
  // A module may have been elsewhere in the boot that the copy is from.
  const ofModule = 'ffffffff81003000 t ext4_read\t[ext4]\n';
  put(`.debug/.build-id/ab/${id.slice(2)}/kallsyms`, symbols + ofModule);
  expect((await convert()).names).toEqual(['schedule:0']);
});
