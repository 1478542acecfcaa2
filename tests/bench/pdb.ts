/** Names 100,000 addresses from a large PDB that lld links, beside llvm-symbolizer. */
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MS } from '../support/etl-scene';
import {
  addressList,
  CODEVIEW,
  compile,
  exportedChains,
  linkDll,
  SYMBOLIZER,
  SYMBOLIZER_FLAGS,
  symbolizerChains,
  windowsTarget,
} from '../support/llvm';
import { PROGRAM } from '../support/paths';
import { decodePprof } from '../support/pprof';
import { etlOf } from '../support/symbol-scene';
import { item } from '../writers/bytes';
import { Random } from '../writers/random';
import type { Generated, Job } from './job';
import { median, usageOf } from './usage';

const ADDRESSES = 100_000;
const CLASSES = 25;
const METHODS = 8;
/** What one object file adds to the PDB, roughly. */
const UNIT_BYTES = 255_000;
const PLACEHOLDER = 'unit_XXXXX';

/** Each method has loops, calls and up to three levels of inlining, some shared by all units. */
function unitSource(random: Random): string {
  const lines = [
    'extern "C" int emit(int);',
    'namespace base {',
    'template <class T> T Clamp(T value, T low, T high) {',
    '  return value < low ? emit(low) : value > high ? high : value;',
    '}',
    'template <class T> struct Span {',
    '  T* data; int size;',
    '  T& At(int index) { return data[Clamp(index, 0, size - 1)]; }',
    '};',
    '}',
    `namespace ${PLACEHOLDER} {`,
  ];
  for (let c = 0; c < CLASSES; c++) {
    lines.push(
      `struct Widget${c} {`,
      '  base::Span<int> items; int state;',
      `  int Weigh(int key) { return items.At(key ^ state) * ${3 + random.below(99)}; }`,
      ...Array.from({ length: METHODS }, (_, m) => `  int HandleEvent${m}(int count);`),
      '};',
    );
    for (let m = 0; m < METHODS; m++) {
      const steps = [
        'state += Weigh(count);',
        'for (int i = 0; i < count; i++) count -= emit(items.At(i));',
        `if (emit(${m}) > count) state ^= base::Clamp(count, ${random.below(9)}, 99);`,
        `count = emit(count + ${random.below(999)});`,
      ];
      lines.push(
        `int Widget${c}::HandleEvent${m}(int count) {`,
        ...Array.from({ length: 2 + random.below(5) }, () => item(steps, random.below(4))),
        'return state + count; }',
      );
    }
  }
  return [...lines, '}'].join('\n');
}

/** One object file is compiled. The others are copies with another namespace and file name. */
function generate(path: string, size: number): Generated {
  const folder = `${path}.files`;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const random = new Random(5);
  const flags = [...windowsTarget('x86_64'), ...CODEVIEW, '-ffunction-sections'];
  const model = compile(folder, `${PLACEHOLDER}.cc`, unitSource(random), flags);
  const bytes = readFileSync(join(folder, model), 'latin1');
  const objects = Array.from({ length: Math.ceil(size / UNIT_BYTES) }, (_, i) => {
    const name = PLACEHOLDER.replace(/X+/, (xs) => String(i).padStart(xs.length, '0'));
    writeFileSync(join(folder, `${name}.o`), bytes.replaceAll(PLACEHOLDER, name), 'latin1');
    return `${name}.o`;
  });
  const emit = compile(folder, 'emit.cc', 'extern "C" int emit(int x) { return x; }', flags);
  const image = linkDll(folder, 'large', [...objects, emit], ['/pdbpagesize:8192']);
  for (const object of objects) rmSync(join(folder, object));

  const chosen = new Set<number>();
  const count = Math.min(ADDRESSES, image.text.size);
  while (chosen.size < count) chosen.add(image.text.start + random.below(image.text.size));
  const rvas = [...chosen].sort((a, b) => a - b);
  writeFileSync(join(folder, 'addresses'), addressList(rvas));
  writeFileSync(path, etlOf([{ ...image, rvas }]));
  const functions = objects.length * CLASSES * METHODS;
  return { total: count * MS, facts: { addresses: count, objects: objects.length, functions } };
}

/** Between functions, where tracedrop gives no name, llvm-symbolizer gives one without a line. */
function checkAgreement(folder: string): number {
  const text = (name: string) => readFileSync(join(folder, name), 'utf8');
  const ours = exportedChains(decodePprof(readFileSync(join(folder, 'ours'))));
  const theirs = symbolizerChains(text('theirs'));
  let named = 0;
  for (const [i, address] of text('addresses').trimEnd().split('\n').entries()) {
    const chain = ours.get(Number(address));
    const expected = /:\d+/.test(item(theirs, i)) ? item(theirs, i) : '';
    if (chain !== expected) throw new Error(`At ${address}: "${chain}", but not "${expected}"`);
    if (chain) named++;
  }
  return named;
}

function measure(path: string, runs: number): Record<string, number> {
  const folder = `${path}.files`;
  const file = (name: string) => join(folder, name);
  const flags = ['-p', '*', '--includeInlinedFunctions', '--symbols', file('large.pdb')];
  const results = Array.from({ length: runs }, () => ({
    ours: usageOf([process.execPath, PROGRAM, ...flags, '-o', file('ours'), path]),
    theirs: usageOf([SYMBOLIZER, ...SYMBOLIZER_FLAGS, `--obj=${file('large.dll')}`], {
      input: file('addresses'),
      output: file('theirs'),
    }),
  }));
  const middle = (side: 'ours' | 'theirs', key: 'seconds' | 'cpuSeconds' | 'peakMiB') =>
    median(results.map((result) => result[side][key]));
  const rounded = (value: number) => Number(value.toFixed(2));
  return {
    'file (MB)': Math.round(statSync(file('large.pdb')).size / 1e6),
    'tracedrop (s)': rounded(middle('ours', 'seconds')),
    'peak (MiB)': Math.round(middle('ours', 'peakMiB')),
    'llvm (s)': rounded(middle('theirs', 'seconds')),
    'llvm (MiB)': Math.round(middle('theirs', 'peakMiB')),
    'x as fast': rounded(middle('theirs', 'seconds') / middle('ours', 'seconds')),
    'x by CPU': rounded(middle('theirs', 'cpuSeconds') / middle('ours', 'cpuSeconds')),
    'named alike': checkAgreement(folder),
  };
}

export const PDB_JOB: Job = { name: 'pdb', megabytes: 250, generator: 'pdb', generate, measure };
