import { DEEP, DENSE, type EtlShape, generateEtl } from './etl-trace';
import type { Job } from './job';
import { generateNettrace } from './nettrace-trace';

function etlJob(name: string, shape: EtlShape): Job {
  return { name, megabytes: 1000, generate: (path, size) => generateEtl(path, size, shape) };
}

/** The first runs when none is named. */
export const JOBS: Job[] = [
  etlJob('etl', DEEP),
  etlJob('etl-xpress', { ...DEEP, compression: 'xpress' }),
  etlJob('etl-switches', { ...DEEP, switches: 1 }),
  etlJob('etl-dense', DENSE),
  { name: 'nettrace', megabytes: 300, generate: generateNettrace },
];
