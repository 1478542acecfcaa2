/** Real recordings with --call-graph dwarf. They are made on this machine, since they need its binaries. */
import { statSync, writeFileSync } from 'node:fs';
import { outputOf } from '../support/programs';
import { C_PROGRAM } from '../support/unwind-programs';
import type { Generated, Job } from './job';

const PERIOD_NS = 100_000;
/** perf's default copy of 8,192 bytes, with the registers and the other fields. */
const SAMPLE_SIZE = 8440;

const CPP_SOURCE = `#include <regex>
  int main() { return std::regex_search("a", std::regex("a+")); }`;

function record(path: string, periodNs: number, command: string[]): Generated {
  const flags = ['-q', '-m', '4096', '-e', 'cpu-clock', '-c', `${periodNs}`, '-o', path];
  outputOf('perf', ['record', ...flags, '--call-graph', 'dwarf', '--', ...command]);
  const lines = outputOf('perf', ['script', '-i', path, '-G', '-F', 'tid']);
  const samples = lines.trim().split('\n').length;
  return { total: samples * periodNs, facts: { samples } };
}

/** Its stacks are few and shallow, so reading the file and starting up take most of the time. */
function recordTestProgram(path: string, size: number): Generated {
  writeFileSync(`${path}.c`, C_PROGRAM);
  outputOf('gcc', ['-O2', '-pthread', `${path}.c`, '-o', `${path}.program`]);
  const ms = Math.ceil(((size / SAMPLE_SIZE) * PERIOD_NS) / 1e6);
  return record(path, PERIOD_NS, [`${path}.program`, `${ms}`]);
}

/** A large program with deep and varied stacks. Its period is adjusted until the size is right. */
function recordCompiler(path: string, size: number): Generated {
  writeFileSync(`${path}.cc`, CPP_SOURCE);
  const command = ['g++', '-O2', '-c', `${path}.cc`, '-o', `${path}.o`];
  for (let periodNs = PERIOD_NS, triesLeft = 5; ; triesLeft--) {
    const recorded = record(path, periodNs, command);
    const share = statSync(path).size / size;
    if (Math.abs(share - 1) < 0.1 || triesLeft === 1) return recorded;
    periodNs = Math.round(periodNs * share);
  }
}

function jobsOf(name: string, generate: Job['generate'], perfFlags: string[]): Job[] {
  const job = { megabytes: 500, generator: 'perf-dwarf', generate };
  const perf = (input: string) => ['script', ...perfFlags, '-i', input];
  const samply = (input: string, output: string) => ['import', '--save-only', '-o', output, input];
  return [
    { ...job, name, peer: { program: 'perf', args: perf } },
    { ...job, name: `${name}-samply`, peer: { program: 'samply', args: samply } },
  ];
}

export const PERF_DWARF_JOBS: Job[] = [
  ...jobsOf('perf-dwarf', recordTestProgram, []),
  // Asking addr2line for the compiler's inlined functions would take perf over ten minutes.
  ...jobsOf('perf-dwarf-compiler', recordCompiler, ['--no-inline']),
];
