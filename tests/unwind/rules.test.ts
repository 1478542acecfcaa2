/** Stacks that are laid out by hand, for code whose call frame information an assembler wrote. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bytesSource, type Trace } from '../../wasm/api/index.ts';
import { searchStore } from '../../wasm/symbols/search.ts';
import { wantedModules } from '../../wasm/symbols/wanted.ts';
import { keepSeed } from '../fuzz/seeds';
import { APP, MAIN, MS, perfScene } from '../support/perf-scene';
import { folded } from '../support/pprof';
import { findProgram, inFolder, outputOf } from '../support/programs';
import { ALL, newTrace, openTrace, overviewOf, pprofOf } from '../support/trace';
import { ByteWriter } from '../writers/bytes';
import { CPU_CLOCK, DEFAULT_FIELDS, Field } from '../writers/perf';
import { Random } from '../writers/random';

const INCOMPLETE = '[incomplete stack]';
const BUILD_ID = '11'.repeat(20);
const SP = 0x7fff_1234_0000;
const VDSO = { start: 0x7fff_5000_0000, size: 0x1000, path: '[vdso]' };
const JIT = { start: 0x7000_0000, size: 0x1000, path: '//anon' };

interface Machine {
  target: string;
  mask: bigint;
  /** perf's numbers of the registers that the tests set. */
  registers: Record<string, number>;
  /** Each function's directives, which hold for all of its 64 bytes. */
  functions: Record<string, string>;
}

const X86_64: Machine = {
  target: 'x86_64',
  mask: 0xff0fffn,
  registers: { rbx: 1, rbp: 6, sp: 7, pc: 8, r12: 20 },
  functions: {
    start: '.cfi_undefined rip',
    main: '.cfi_def_cfa rbp, 16; .cfi_offset rbp, -16',
    middle: '.cfi_def_cfa_offset 32; .cfi_offset rbp, -24',
    leaf: '',
    epilogue: '.cfi_offset rbp, -16',
    moved: '.cfi_def_cfa r12, 8; .cfi_register rbp, rbx',
    recalled: '.cfi_remember_state; .cfi_def_cfa_offset 800; .cfi_restore_state',
    // The CFA is *(rsp + 8) + (2 << 3).
    computed: '.cfi_escape 0x0f, 7, 0x77, 8, 0x06, 0x32, 0x33, 0x24, 0x22',
    // This expression skips back to its own start.
    endless: '.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff',
    sigreturn: '.cfi_signal_frame; .cfi_def_cfa_offset 16',
  },
};

const ARM64: Machine = {
  target: 'aarch64',
  mask: 0x1_ffff_ffffn,
  registers: { fp: 29, lr: 30, sp: 31, pc: 32 },
  functions: {
    start: '.cfi_undefined x30',
    main: '.cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8',
    signed: '.cfi_negate_ra_state; .cfi_def_cfa_offset 16; .cfi_offset x30, -8',
    leaf: '',
  },
};

/** The functions lie 64 bytes apart from the file offset 0x1000, and `bare`, with no FDE, last. */
function assemble({ target, functions }: Machine, section = '.eh_frame'): Buffer {
  const body = (name: string, inside: string) =>
    `.type ${name}, @function\n${name}:\n${inside}\n.size ${name}, 64\n`;
  const source = Object.entries(functions)
    .map(([name, rules]) => body(name, `.cfi_startproc\n${rules}\n.zero 64\n.cfi_endproc`))
    .join('');
  const text = `.cfi_sections ${section}\n.text\n.balign 4096\n${source}${body('bare', '.zero 64')}`;
  return inFolder({ 'app.s': text }, (cwd) => {
    const link = `-Wl,--build-id=0x${BUILD_ID},-z,max-page-size=4096`;
    const flags = ['-shared', '-nostdlib', '-fuse-ld=lld', link, 'app.s', '-o', 'app'];
    outputOf('clang', [`--target=${target}-linux-gnu`, ...flags], { cwd });
    return readFileSync(join(cwd, 'app'));
  });
}

function addressIn({ functions }: Machine, name: string, offset = 8): number {
  return APP.start + 0x1000 + 64 * [...Object.keys(functions), 'bare'].indexOf(name) + offset;
}

type Snapshot = [registers: Record<string, number>, stack: (number | bigint)[]];

function writerOf(machine: Machine, ...snapshots: Snapshot[]) {
  const fields = DEFAULT_FIELDS | Field.regsUser | Field.stackUser;
  const writer = perfScene({ events: [{ ...CPU_CLOCK, fields, userRegisters: machine.mask }] });
  writer.buildId(APP.path, BUILD_ID).map(MAIN.pid, VDSO).map(MAIN.pid, JIT);
  for (const [i, [registers, stack]] of snapshots.entries()) {
    const given = Object.entries({ sp: SP, ...registers });
    const values = new Map(given.map(([name, value]) => [machine.registers[name], value]));
    const out = new ByteWriter().u64(2);
    for (let bit = 0; bit < 64; bit++)
      if ((machine.mask >> BigInt(bit)) & 1n) out.u64(values.get(bit) ?? 0);
    // The room for the copy is longer than what the kernel filled, and holds stale addresses.
    out.u64(8 * (stack.length + 4));
    for (const word of [...stack, ...Array(4).fill(addressIn(machine, 'start'))]) out.u64(word);
    const tail = out.u64(8 * stack.length).written();
    writer.at(i).sample(MAIN, { precise: { address: registers.pc, mode: 2 }, tail });
  }
  return writer;
}

const recording = (machine: Machine, ...snapshots: Snapshot[]) =>
  writerOf(machine, ...snapshots).finish();

const stacksIn = (trace: Trace) => folded(pprofOf(trace), { from: 2 });

describe.skipIf(!findProgram('clang') || !findProgram('ld.lld'))('unwinding', () => {
  const binaries = new Map<string, Buffer>();
  function binaryOf(machine: Machine, section = '.eh_frame'): Buffer {
    const key = machine.target + section;
    if (!binaries.has(key)) binaries.set(key, assemble(machine, section));
    return binaries.get(key);
  }
  const unwound = (machine: Machine, snapshot: Snapshot, section?: string) =>
    openTrace(recording(machine, snapshot), { more: [binaryOf(machine, section)] });

  const x = (name: string, offset?: number) => addressIn(X86_64, name, offset);
  /** The frame of main, which its rbp points to. */
  const MAIN_FRAME = [0, x('start')];
  const THROUGH_MIDDLE: Snapshot = [
    { pc: x('leaf'), rbp: 1 },
    [x('middle'), 0, SP + 40, 0, x('main'), ...MAIN_FRAME],
  ];

  test.each(['.eh_frame', '.debug_frame'])('follows saved registers by %s', async (section) => {
    const trace = await unwound(X86_64, THROUGH_MIDDLE, section);
    expect(stacksIn(trace)).toEqual({ 'start;main;middle;leaf': MS });
    expect(overviewOf(trace).warnings).toEqual([]);
  });

  test.each<[string, Snapshot]>([
    ['epilogue', [{ pc: x('epilogue'), rbp: SP + 8 }, [x('main'), ...MAIN_FRAME]]],
    ['recalled', [{ pc: x('recalled'), rbp: SP + 8 }, [x('main'), ...MAIN_FRAME]]],
    ['moved', [{ pc: x('moved'), r12: SP + 8, rbx: SP + 16 }, [0, x('main'), ...MAIN_FRAME]]],
    ['computed', [{ pc: x('computed'), rbp: SP + 24 }, [0, SP + 8, x('main'), ...MAIN_FRAME]]],
  ])('x86-64: finds the caller of %s', async (name, snapshot) => {
    expect(stacksIn(await unwound(X86_64, snapshot))).toEqual({ [`start;main;${name}`]: MS });
  });

  test('looks up a call by the byte before its return address, and a signal by its own', async () => {
    // The signal came at the first byte of leaf, and main's call is its last instruction.
    const stack = [x('sigreturn', 1), 0, x('leaf', 0), x('main', 64), ...MAIN_FRAME];
    expect(stacksIn(await unwound(X86_64, [{ pc: x('leaf'), rbp: SP + 32 }, stack]))).toEqual({
      'start;main;leaf;sigreturn;leaf': MS,
    });
  });

  test('does not unwind a caller by the rules of code that has since been mapped over', async () => {
    const overMiddle = { start: x('middle', 0), size: 64, path: '//anon' };
    const writer = writerOf(X86_64, THROUGH_MIDDLE, THROUGH_MIDDLE, THROUGH_MIDDLE);
    const file = writer.at(1.5).map(MAIN.pid, overMiddle).finish();
    const trace = await openTrace(file, { more: [binaryOf(X86_64)] });
    const { 'start;main;middle;leaf': whole, ...others } = stacksIn(trace);
    expect([whole, Object.values(others)]).toEqual([2 * MS, [MS]]);
    expect(overviewOf(trace).warnings.join()).toMatch(/1 of 3 samples .* generated code/);
  });

  test.each<[string, string, Snapshot]>([
    ['main;leaf', 'too short', [{ pc: x('leaf'), rbp: SP + 8 }, [x('main'), 0]]],
    ['bare', 'no valid unwind rule', [{ pc: x('bare'), rbp: SP }, [0, x('start')]]],
    ['endless', 'no valid unwind rule', [{ pc: x('endless') }, [x('start')]]],
    ['leaf', 'no valid unwind rule', [{ pc: x('leaf') }, [0x1234]]],
    ['main;main', 'no valid unwind rule', [{ pc: x('main'), rbp: SP }, [SP, x('main')]]],
    ['[^;]+;leaf', 'binaries are missing.*: \\[vdso]', [{ pc: x('leaf') }, [VDSO.start + 8]]],
    ['[^;]+;leaf', 'generated code', [{ pc: x('leaf') }, [JIT.start + 8]]],
  ])('marks and counts %s: %s', async (stack, cause, snapshot) => {
    const trace = await unwound(X86_64, snapshot);
    expect(Object.keys(stacksIn(trace))).toEqual([
      expect.stringMatching(new RegExp(`^\\[incomplete stack];${stack}$`)),
    ]);
    expect(overviewOf(trace).warnings).toEqual([
      expect.stringMatching(new RegExp(`^1 of 1 samples .*${cause}`)),
    ]);
    expect(trace.query('unwinding')).toMatchObject({ samples: 1, incompleteSamples: 1 });
  });

  const a = (name: string) => addressIn(ARM64, name);
  const withSignature = (address: number) => BigInt(address) | (0x5an << 48n);

  test.each(['.eh_frame', '.debug_frame'])(
    'ARM64: follows the link register and signed addresses by %s',
    async (section) => {
      const stack = [0, withSignature(a('main')), 0, a('start')];
      const registers = { pc: a('leaf'), lr: a('signed'), fp: SP + 16 };
      expect(stacksIn(await unwound(ARM64, [registers, stack], section))).toEqual({
        'start;main;signed;leaf': MS,
      });
    },
  );

  test("ARM64: reads the kernel's signal frame", async () => {
    // 128 bytes of siginfo, 176 of ucontext and the fault address come before x0.
    const stack = Array(80).fill(0);
    stack.splice(39 + 29, 4, SP + 640, a('main'), SP + 640, a('leaf'));
    stack[74] = (528n << 32n) | 0x46508001n;
    const snapshot: Snapshot = [{ pc: a('leaf'), lr: VDSO.start + 8 }, [...stack, 0, a('start')]];
    expect(Object.keys(stacksIn(await unwound(ARM64, snapshot)))).toEqual([
      expect.stringMatching(/^start;main;leaf;\[vdso][^;]*;leaf$/),
    ]);
  });

  test('mends the stacks when the binary comes later, and keeps them if that is stopped', async () => {
    const trace = await newTrace({ autoUnwind: false });
    await trace.add(bytesSource(recording(X86_64, THROUGH_MIDDLE)));
    expect(overviewOf(trace).warnings).toEqual([expect.stringMatching(/1 of 1 .*binaries: app\./)]);
    expect(await trace.unwind()).toBe(false);
    await trace.add(bytesSource(binaryOf(X86_64), 'app'));
    const stop = new AbortController();
    const onProgress = () => stop.abort();
    await expect(trace.unwind({ signal: stop.signal, onProgress })).rejects.toThrow();
    expect(stacksIn(trace)).toEqual({ [`${INCOMPLETE};leaf`]: MS });
    expect(await trace.unwind()).toBe(true);
    expect(stacksIn(trace)).toEqual({ 'start;main;middle;leaf': MS });
    expect(await trace.unwind()).toBe(false);
  });

  test('takes the binary from a store as well as its debug file, which has no .eh_frame', async () => {
    const binary = binaryOf(X86_64);
    const debug = inFolder({ app: binary }, (cwd) => {
      outputOf('llvm-objcopy-14', ['--only-keep-debug', 'app'], { cwd });
      return readFileSync(join(cwd, 'app'));
    });
    const files = {
      [`buildid/${BUILD_ID}/debuginfo`]: debug,
      [`buildid/${BUILD_ID}/executable`]: binary,
    };
    const store = {
      name: 'store',
      select: async (paths) => paths,
      open: async ({ path }) => (files[path] ? { source: bytesSource(files[path]) } : null),
    };
    const trace = await openTrace(recording(X86_64, THROUGH_MIDDLE));
    const wanted = wantedModules(trace.query('moduleCosts', ALL).modules);
    await searchStore(trace, store, wanted, { exportOptions: ALL, warn: expect.unreachable });
    expect(stacksIn(trace)).toEqual({ 'start;main;middle;leaf': MS });
  });

  test('unwinds a part of a trace, and counts only that part', async () => {
    const trace = await newTrace();
    const short: Snapshot = [{ pc: x('leaf') }, []];
    const files = [recording(X86_64, short, THROUGH_MIDDLE, short), binaryOf(X86_64)];
    const options = { loadStart: 0.0005, loadEnd: 0.0015 };
    await trace.addAll(
      files.map((file) => bytesSource(file)),
      { options },
    );
    expect(stacksIn(trace)).toEqual({ 'start;main;middle;leaf': MS });
    expect(trace.query('unwinding')).toMatchObject({ samples: 1, incompleteSamples: 0 });
  });

  test('keeps every sample, whatever the damage to the table or the stack', async () => {
    const random = new Random(21);
    const binary = binaryOf(X86_64);
    const table = binary.indexOf('zR\0') - 9;
    const tableSize = 400;
    expect(table).toBeGreaterThan(0);
    keepSeed(binary.subarray(table, table + tableSize));
    const anyAddress = () => x('start', random.below(64 * 11));
    const anyWord = () => (random.chance(0.5) ? anyAddress() : SP + 8 * random.below(16));
    for (let round = 0; round < 60; round++) {
      const damaged = Buffer.from(binary);
      for (let i = 0; i < 6; i++) damaged[table + random.below(tableSize)] = random.below(256);
      const snapshots = Array.from(
        { length: 30 },
        (): Snapshot => [{ pc: anyAddress(), rbp: anyWord() }, Array.from({ length: 16 }, anyWord)],
      );
      const trace = await openTrace(recording(X86_64, ...snapshots), { more: [damaged] });
      expect(pprofOf(trace).total).toBe(30 * MS);
    }
  });
});
