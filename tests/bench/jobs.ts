import { DEEP, DENSE, type EtlShape, generateEtl } from './etl-trace';
import type { Job } from './job';
import { generateNettrace, type NettraceShape, REPETITIVE, VARIED } from './nettrace-trace';
import { PDB_JOB } from './pdb';
import { PERF_JOB } from './perf-trace';
import { PERFETTO_JOBS } from './perfetto-trace';

function etlJob(name: string, shape: EtlShape): Job {
  return { name, megabytes: 1000, generate: (path, size) => generateEtl(path, size, shape) };
}

/** The first runs when none is named. */
function nettraceJob(name: string, shape: NettraceShape): Job {
  return { name, megabytes: 300, generate: (path, size) => generateNettrace(path, size, shape) };
}

export const JOBS: Job[] = [
  etlJob('etl', DEEP),
  etlJob('etl-xpress', { ...DEEP, compression: 'xpress' }),
  etlJob('etl-switches', { ...DEEP, switches: 1 }),
  etlJob('etl-dense', DENSE),
  nettraceJob('nettrace', VARIED),
  nettraceJob('nettrace-dense', REPETITIVE),
  PERF_JOB,
  ...PERFETTO_JOBS,
  PDB_JOB,
];
